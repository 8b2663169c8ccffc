// Copies and fills of symbolic length, on the heap. Only the last assertion can fail.
#include <assert.h>
#include <stdlib.h>
#include <string.h>
unsigned nondet_uint(void);
int main(void) {
  unsigned size = nondet_uint(), count = nondet_uint();
  __CPROVER_assume(size >= 1 && size <= 8 && count < size);
  char *from = malloc(size), *to = calloc(size, 1);
  __CPROVER_assume(from && to);
  memset(from, 7, size);
  memcpy(to, from, count);
  assert(from[count] == 7);
  assert(to[count] == 0);
  assert(to[2 % size] == 0);
}
