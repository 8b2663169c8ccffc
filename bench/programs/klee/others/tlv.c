/* Walks type-length-value fields: reads of the input at symbolic offsets. */
#include <klee/klee.h>
#include <stdint.h>
int main(void) {
  uint8_t b[48];
  klee_make_symbolic(b, sizeof b, "b");
  uint32_t p = 0;
  int n = 0;
  uint32_t seen[8] = {0};
  while (p + 2 <= 48) {
    uint8_t t = b[p], l = b[p + 1];
    if (t > 7 || p + 2 + l > 48) return -1;
    if (seen[t]++) return -2;
    if (t == 1 && l == 2 && b[p + 2] == b[p + 3]) n++;
    if (t == 2 && l && b[p + 1 + l] == 0) n++;
    p += 2 + l;
  }
  return n;
}
