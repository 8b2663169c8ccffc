// Its constraints rewrite each other: through tables, writes, shifts, flushed buffers and wide values.
#include <klee/klee.h>

static const unsigned char next[8] = {3, 1, 4, 1, 5, 7, 2, 6};

static unsigned flushed(const unsigned char *in) {
  unsigned char buffer[200] = {1, 2, 3};
  buffer[5] = in[1];
  unsigned first = buffer[in[0] & 127];
  for (int i = 0; i < 200; i++) buffer[i] = (unsigned char)(i ^ 5);
  return first + buffer[in[2] & 127];
}

int main(void) {
  unsigned char in[4], cells[8] = {0};
  klee_make_symbolic(in, sizeof in, "in");
  int score = 0;
  klee_assume((in[0] + in[1] < 300) & (in[2] != in[3]));
  cells[in[0] & 7] = in[1];
  if (next[in[0] & 7] + cells[in[2] & 7] > 4) score++;
  if (((signed char)in[1] >> (in[0] & 7)) == -1) score++;
  if (flushed(in) == 9) score++;
  if (((unsigned __int128)in[3] << 70 | in[0]) == ((unsigned __int128)2 << 70 | 5)) score++;
  if (in[0] + in[3] == 7) score++;
  if (in[0] == 5 && in[2] == 1) score++; // This fixes in[3] as well, on the paths that took the line above.
  if (next[in[0] & 7] + in[3] == 9) score++;
  return score + (flushed(in) == 9 ? 1 : 2);
}
