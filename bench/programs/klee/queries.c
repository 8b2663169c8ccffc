/* Takes HEAP_MB of KLEE's heap, then makes two new and easy queries in each of ROUNDS rounds, on one path. */
#include <klee/klee.h>
#include <stdlib.h>
int main(void) {
  static const unsigned char table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
  unsigned char in[2];
  for (int i = 0; i < HEAP_MB; i++) malloc(1 << 20);
  klee_make_symbolic(in, sizeof in, "in");
  unsigned looked_up = table[in[1] & 7];
  for (unsigned i = 0; i < ROUNDS; i++)
    if (((in[0] + i) ^ 3 * i) + (looked_up | 16 * i) == 0x40000000 + i) return 1;
  return 0;
}
