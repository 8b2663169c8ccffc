/* Dijkstra's integer square root, with its invariant, which has products of unknowns. */
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned n;
  klee_make_symbolic(&n, sizeof n, "n");
  klee_assume(n < 1u << 30);
  unsigned long p = 0, q = 1, r = n;
  while (q <= n) q *= 4;
  while (q != 1) {
    if (p * p + r * q != n * q) abort();
    q /= 4;
    unsigned long h = p + q;
    p = p / 2 + (r >= h) * q;
    r -= (r >= h) * h;
    if (r == p) return 1;
  }
  if (p * p > n || (p + 1) * (p + 1) <= n) abort();
}
