/* Multiplication by doubling and halving, with its invariant. */
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  int a, b;
  klee_make_symbolic(&a, sizeof a, "a");
  klee_make_symbolic(&b, sizeof b, "b");
  klee_assume(b >= 1);
  long long x = a, y = b, z = 0;
  for (;;) {
    if (z + x * y != (long long)a * b) abort();
    if (!y) return 0;
    if (y % 2 == 1) {
      z += x;
      y--;
    }
    x *= 2;
    y /= 2;
  }
}
