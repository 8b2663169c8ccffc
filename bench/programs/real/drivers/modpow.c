/* A power by squaring, which must agree with a power by multiplying. Both have products of unknowns. */
#include <klee/klee.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  unsigned base, exponent;
  klee_make_symbolic(&base, sizeof base, "base");
  klee_make_symbolic(&exponent, sizeof exponent, "exponent");
  klee_assume(exponent < 1000);
  unsigned fast = 1, slow = 1, square = base;
  for (unsigned rest = exponent; rest; rest /= 2, square *= square)
    if (rest % 2) fast *= square;
  for (unsigned step = 0; step < exponent; step++) slow *= base;
  if (fast != slow) abort();
  return fast % 7 == 3 ? puts("three") : 0;
}
