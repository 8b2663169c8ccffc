/* Splits timestamps into dates: division by constants. */
#include <klee/klee.h>
#include <stdint.h>
static const uint8_t dm[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
int main(void) {
  uint32_t t[3];
  klee_make_symbolic(t, sizeof t, "t");
  int n = 0;
  for (int i = 0; i < 3; i++) {
    uint32_t d = t[i] / 86400, y = 1970 + d / 365, m = (d % 365) / 31;
    if (y % 4 == 0 && (y % 100 || y % 400 == 0)) n++;
    if (d % 31 >= dm[m]) n++;
    if (t[i] % 3600 / 60 == 59) n++;
  }
  return n;
}
