/* FNV-1a */
static word f(const u8 *in) {
  word h = ANY1;
  for (int i = 0; i < N; i++) h = (h ^ in[i]) * (word)0x100000001b3u;
  return h;
}

/* A polynomial string hash, as djb2 is */
static word f(const u8 *in) {
  word h = SMALL1;
  for (int i = 0; i < N; i++) h = h * SMALL2 + in[i];
  return h;
}

/* One byte at a time, with shifts and sums */
static word f(const u8 *in) {
  word h = 0;
  for (int i = 0; i < N; i++) {
    h += in[i];
    h += h << SHIFT1;
    h ^= h >> SHIFT2;
  }
  return h + (h << SHIFT3);
}

/* A finaliser that multiplies and folds */
static word f(const word *in) {
  word h = in[0];
  h = (h ^ (h >> SHIFT1)) * ODD1;
  if (ROUNDS > 2) h = (h ^ (h >> SHIFT2)) * ODD2;
  return h ^ (h >> SHIFT3);
}

/* Steps of xorshift */
static word f(const word *in) {
  word x = in[0];
  for (int i = 0; i < ROUNDS; i++) {
    x ^= x << SHIFT1;
    x ^= x >> SHIFT2;
    x ^= x << SHIFT3;
  }
  return x;
}

/* Steps of a linear congruential generator */
static word f(const word *in) {
  word x = in[0];
  for (int i = 0; i < LONG; i++) x = x * ODD1 + SMALL1;
  return x >> SHIFT1;
}

/* A lookup for each byte, as in Pearson's hash */
static word f(const u8 *in) {
  u8 table[256], h = 0;
  for (int i = 0; i < 256; i++) table[i] = (i * ODD1 + SMALL1) ^ (i >> 3);
  for (int i = 0; i < ROUNDS; i++) h = table[h ^ in[i]];
  return h;
}

/* The bucket of a key */
static word f(const word *in) { return ((in[0] * ODD1) >> SHIFT1) % SMALL1; }
