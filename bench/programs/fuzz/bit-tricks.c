/* Counting bits, one by one and in parallel */
static word f(const word *in) {
  word count = 0;
  for (int i = 0; i < 16; i++) count += (in[0] >> i) & 1;
  return count;
}
static word g(const word *in) {
  word x = (u16)in[0];
  x -= (x >> 1) & 0x5555;
  x = (x & 0x3333) + ((x >> 2) & 0x3333);
  return ((((x + (x >> 4)) & 0x0f0f) * 0x0101) >> 8) & 0xff;
}

/* Parity, one bit at a time and by halves */
static word f(const word *in) {
  word parity = 0;
  for (int i = 0; i < BITS; i++) parity ^= in[0] >> i;
  return parity & 1;
}
static word g(const word *in) {
  word x = in[0];
  for (int half = BITS / 2; half; half /= 2) x ^= x >> half;
  return x & 1;
}

/* The absolute value, by a mask and by the sign as a factor */
static word f(const word *in) {
  word mask = (sword)in[0] >> (BITS - 1);
  return (in[0] + mask) ^ mask;
}
static word g(const word *in) { return in[0] * (((sword)in[0] >> (BITS - 1)) | 1); }

/* The minimum, with a branch and without */
static word f(const word *in) { return in[0] < in[1] ? in[0] : in[1]; }
static word g(const word *in) { return in[1] ^ ((in[0] ^ in[1]) & -(word)(in[0] < in[1])); }

/* The next power of two */
static word f(const word *in) {
  word x = in[0] - 1;
  for (int shift = 1; shift < BITS; shift *= 2) x |= x >> shift;
  return x + 1;
}

/* Whether some byte is zero */
static word f(const u32 *in) { return ((in[0] - 0x01010101) & ~in[0] & 0x80808080) != 0; }
static word g(const u32 *in) {
  word found = 0;
  for (int i = 0; i < 32; i += 8) found |= (u8)(in[0] >> i) == 0;
  return found;
}

/* A sum from its carries */
static word f(const word *in) { return ((in[0] ^ in[1]) + 2 * (in[0] & in[1])) * SMALL1; }
static word g(const word *in) { return (in[0] + in[1]) * SMALL1; }

/* To Gray code and back */
static word f(const word *in) {
  word x = in[0] ^ (in[0] >> 1);
  for (int shift = 1; shift < BITS; shift *= 2) x ^= x >> shift;
  return x;
}
static word g(const word *in) { return in[0]; }

/* The lowest set bit, through a de Bruijn sequence */
static word f(const u32 *in) {
  u8 places[32];
  for (int i = 0; i < 32; i++) places[(0x077cb531u << i) >> 27] = i;
  return places[((in[0] & -in[0]) * 0x077cb531u) >> 27];
}

/* A byte reversed by a product and a remainder */
static word f(const u8 *in) { return (in[0] * 0x0202020202u & 0x010884422010u) % 1023; }

/* The next number with as many bits set */
static word f(const word *in) {
  word lowest = in[0] & -in[0], ripple = in[0] + lowest;
  return ripple | (((in[0] ^ ripple) >> 2) / lowest);
}
