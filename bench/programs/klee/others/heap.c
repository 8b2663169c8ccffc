/* Updates a table of 16-bit values at symbolic places. */
#include <klee/klee.h>
#include <stdint.h>
int main(void) {
  uint16_t h[32] = {0};
  uint16_t v[6];
  uint8_t at[6];
  klee_make_symbolic(v, sizeof v, "v");
  klee_make_symbolic(at, sizeof at, "at");
  int n = 0;
  for (int i = 0; i < 6; i++) {
    if (at[i] >= 32) return 0;
    if (h[at[i]] > v[i])
      n++;
    else
      h[at[i]] = v[i] + h[(at[i] + 1) % 32];
  }
  return n;
}
