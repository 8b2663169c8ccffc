/* Dijkstra's least common multiple, with its invariant, which has products of unknowns. */
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned a, b;
  klee_make_symbolic(&a, sizeof a, "a");
  klee_make_symbolic(&b, sizeof b, "b");
  klee_assume((a >= 1) & (b >= 1) & (a <= 65535) & (b <= 65535));
  unsigned x = a, y = b, u = b, v = a;
  for (;;) {
    if (x * u + y * v != 2 * a * b) abort();
    if (x == y) return 0;
    if (x > y) {
      x -= y;
      v += u;
    } else {
      y -= x;
      u += v;
    }
  }
}
