/* A quotient and its remainder give the dividend back */
static word f(const word *in) { return in[0] / SMALL1 * SMALL1 + in[0] % SMALL1; }
static word g(const word *in) { return in[0]; }

/* Hours, minutes and seconds */
static word f(const word *in) { return ((in[0] / 3600 % 24) << 16) | ((in[0] / 60 % 60) << 8) | (in[0] % 60); }

/* A quotient of two inputs, rounded up */
static word f(const word *in) { return (in[0] + in[1] - 1) / in[1]; }

/* A remainder is less than its divisor */
static word f(const word *in) { return in[0] % in[1] < in[1]; }

/* A signed quotient and remainder */
static word f(const word *in) { return (sword)in[0] / -SMALL1 + (sword)in[1] % SMALL2; }

/* Steps of Euclid's algorithm */
static word f(const u8 *in) {
  word a = in[0], b = in[1];
  for (int i = 0; i < ROUNDS && b; i++) {
    word rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/* The day of the week on which a year starts */
static word f(const word *in) {
  word year = (u16)in[0];
  return (year + year / 4 - year / 100 + year / 400) % 7;
}

/* A division by ten, and the product that compilers put in its place */
static word f(const u32 *in) { return (u16)in[0] / 10; }
static word g(const u32 *in) { return ((u16)in[0] * 52429u) >> 19; }

/* Rounding up to a multiple */
static word f(const word *in) { return (in[0] + SMALL1 - 1) / SMALL1 * SMALL1; }

/* The test that calloc makes for overflow */
static word f(const word *in) { return in[0] * SMALL1 / SMALL1 != in[0]; }

/* A signed remainder by a power of two, with a division and without */
static word f(const word *in) { return (sword)in[0] % 16; }
static word g(const word *in) {
  word bias = ((sword)in[0] >> (BITS - 1)) & 15;
  return ((in[0] + bias) & 15) - bias;
}
