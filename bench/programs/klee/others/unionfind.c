/* Union-find over symbolic edges: pointer chasing through symbolic writes. */
#include <klee/klee.h>
#include <stdint.h>
int p[16];
int find(int x) {
  while (p[x] != x) x = p[x];
  return x;
}
int main(void) {
  uint8_t e[12];
  klee_make_symbolic(e, sizeof e, "e");
  for (int i = 0; i < 16; i++) p[i] = i;
  int c = 16;
  for (int i = 0; i < 12; i += 2) {
    int a = find(e[i] & 15), b = find(e[i + 1] & 15);
    if (a != b) {
      p[a] = b;
      c--;
    }
  }
  return c;
}
