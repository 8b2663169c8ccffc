/* RC4's key schedule on 16 cells: swaps at symbolic indices. */
#include <klee/klee.h>
#include <stdint.h>
int main(void) {
  uint8_t k[4], S[16];
  klee_make_symbolic(k, sizeof k, "k");
  for (int i = 0; i < 16; i++) S[i] = i;
  int j = 0, n = 0;
  for (int i = 0; i < 12; i++) {
    j = (j + S[i] + k[i & 3]) & 15;
    uint8_t t = S[i];
    S[i] = S[j];
    S[j] = t;
    if (S[i] < 4) n++;
  }
  return n;
}
