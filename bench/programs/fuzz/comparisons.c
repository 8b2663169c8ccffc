/* The median of five, by sorting */
static word f(const word *in) {
  sword sorted[5];
  for (int i = 0; i < 5; i++) {
    int at = i;
    for (; at && sorted[at - 1] > (sword)in[i]; at--) sorted[at] = sorted[at - 1];
    sorted[at] = in[i];
  }
  return sorted[0] <= sorted[4] ? sorted[2] : 0;
}

/* Signed and unsigned orders, mixed */
static word f(const word *in) {
  word count = 0;
  for (int i = 0; i < 3; i++) {
    if (in[i] < in[(i + 1) % 3]) count++;
    if ((sword)in[i] <= (sword)in[(i + 2) % 3]) count += 4;
    if (in[i] == in[3]) count += 16;
  }
  return count;
}

/* Chunks that must fit in a file */
static word f(const word *in) {
  word size = in[0], at = 0;
  for (int i = 1; i <= ROUNDS; i++) {
    if (size - at < SMALL1 || in[i] > size - at - SMALL1) return at;
    at += SMALL1 + in[i];
    if (at > size) return 1;
  }
  return at;
}

/* Chunks with a check that can wrap around */
static word f(const word *in) {
  word size = in[0], at = 0;
  for (int i = 1; i <= ROUNDS; i++) {
    if (at + in[i] > size) return at;
    if (at + in[i] < at) return 1;
    at += (in[i] + 3) & ~(word)3;
    if (at > size) return 2;
  }
  return at;
}

/* A pixel's place in an image */
static word f(const u8 *in) {
  word width = in[0], height = in[1], x = in[2], y = in[3];
  if (x >= width || y >= height) return 0;
  if ((y * width + x) * SMALL1 >= width * height * SMALL1) return 1;
  return y * width + x;
}

/* A size that is tested for overflow */
static word f(const word *in) {
  u16 count = in[0], each = in[1];
  if (each && count > ((word)1 << SHIFT1) / each) return 0;
  if ((word)count * each > (word)1 << SHIFT1) return 1;
  return (word)count * each;
}

/* Counters at symbolic places */
static word f(const u8 *in) {
  u16 counts[8] = {0};
  for (int i = 0; i < N; i++) counts[in[i] % 8]++;
  if (counts[1] + counts[2] + counts[5] > N) return 1;
  return counts[3] * 16 + counts[6];
}
