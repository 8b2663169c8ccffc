/* A rounded product */
static word f(const u32 *in) { return ((i64)(i32)in[0] * (i32)in[1] + 0x8000) >> 16; }

/* A quotient */
static word f(const u32 *in) { return ((u64)in[0] << 8) / ((u16)in[1] | 1); }

/* Interpolation stays between its ends */
static word f(const u8 *in) {
  int between = in[0] + (((in[1] - in[0]) * in[2]) >> 8);
  return (between < in[0]) & (between < in[1]);
}

/* Luma from red, green and blue */
static word f(const u8 *in) { return (19595 * in[0] + 38470 * in[1] + 7471 * in[2] + 32768) >> 16; }

/* Alpha blending, with a division and without */
static word f(const u8 *in) { return (in[0] * in[1] + 127) / 255; }
static word g(const u8 *in) {
  unsigned product = in[0] * in[1] + 128;
  return (product + (product >> 8)) >> 8;
}

/* A polynomial by Horner's rule */
static word f(const u32 *in) {
  i32 x = (i16)in[0], y = SMALL1;
  for (int i = 0; i < ROUNDS; i++) y = ((y * x) >> 12) + SMALL2;
  return y;
}

/* A moving average */
static word f(const u8 *in) {
  sword mean = 0;
  for (int i = 0; i < N; i++) mean += (((sword)in[i] << 8) - mean) / 8;
  return mean;
}

/* A saturating sum */
static word f(const word *in) {
  word sum = 0;
  for (int i = 0; i < N; i++) {
    word next = sum + in[i];
    sum = next | -(word)(next < sum);
  }
  return sum;
}
