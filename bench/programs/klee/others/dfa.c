/* Runs a random automaton: each lookup's index comes from the last one's value. */
#include <klee/klee.h>
#include <stdint.h>
uint8_t cls[256], nx[32][16];
int main(void) {
  uint32_t s = 7;
  for (int i = 0; i < 256; i++) {
    s = s * 1103515245 + 12345;
    cls[i] = (s >> 16) & 15;
  }
  for (int i = 0; i < 32; i++)
    for (int j = 0; j < 16; j++) {
      s = s * 1103515245 + 12345;
      nx[i][j] = (s >> 16) & 31;
    }
  uint8_t in[10];
  klee_make_symbolic(in, sizeof in, "in");
  int q = 0, n = 0;
  for (int i = 0; i < 10; i++) {
    q = nx[q][cls[in[i]]];
    if (q == 3)
      n++;
    else if (q == 9)
      return 1;
    else if (q > 28)
      n--;
  }
  return n;
}
