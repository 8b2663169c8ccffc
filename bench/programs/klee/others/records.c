/* Validates eight records, whose constraints share no input. */
#include <klee/klee.h>
#include <stdint.h>
struct r {
  uint16_t w, h;
  uint32_t off, len;
};
int main(void) {
  struct r t[8];
  klee_make_symbolic(t, sizeof t, "t");
  int n = 0;
  for (int i = 0; i < 8; i++) {
    uint32_t s = (uint32_t)t[i].w * t[i].h;
    if (s < 1000) continue;
    if (t[i].len % 12) continue;
    if (s * 3 > t[i].len) {
      n++;
      continue;
    }
    if (t[i].off + t[i].len < t[i].off) n += 2;
  }
  return n;
}
