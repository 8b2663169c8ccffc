/* LibTomMath multiplies two numbers of 6 bytes, and divides the product by one of them. */
#include <klee/klee.h>
#include <stdlib.h>
#include <tommath.h>

int main(void) {
  unsigned char in[12];
  klee_make_symbolic(in, sizeof in, "in");
  mp_int a, b, product, quotient, rest;
  if (mp_init_multi(&a, &b, &product, &quotient, &rest, NULL)) abort();
  if (mp_from_ubin(&a, in, 6) || mp_from_ubin(&b, in + 6, 6) || mp_mul(&a, &b, &product)) abort();
  if (mp_div(&product, &b, &quotient, &rest)) return 1;
  return mp_cmp(&quotient, &a) != MP_EQ;
}
