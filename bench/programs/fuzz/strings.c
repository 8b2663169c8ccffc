/* A polynomial hash with a small multiplier, as Java's is */
static word f(const u8 *in) {
  word h = 0;
  for (int i = 0; i < LENGTH; i++) h = h * SMALL1 + in[i];
  return h;
}

/* The same with a large one, on signed characters */
static word f(const u8 *in) {
  word h = ANY1;
  for (int i = 0; i < LENGTH; i++) h = h * ODD1 + (signed char)in[i];
  return h;
}

/* sdbm, which spells its product as shifts */
static word f(const u8 *in) {
  word h = 0;
  for (int i = 0; i < LENGTH; i++) h = in[i] + (h << 6) + (h << 16) - h;
  return h;
}

/* djb2 with exclusive or, ignoring case */
static word f(const u8 *in) {
  word h = 5381;
  for (int i = 0; i < LENGTH; i++) h = h * 33 ^ (in[i] | 32);
  return h;
}

/* FNV-1a */
static word f(const u8 *in) {
  word h = ANY1;
  for (int i = 0; i < LENGTH; i++) h = (h ^ in[i]) * (word)0x100000001b3u;
  return h;
}

/* Rotating and adding, as BSD's sum does */
static word f(const u8 *in) {
  word h = 0;
  for (int i = 0; i < LENGTH; i++) h = ROTATE(h, SHIFT1) + in[i];
  return h;
}

/* A sum of bytes, as in a tar header */
static word f(const u8 *in) {
  word sum = 0;
  for (int i = 0; i < LENGTH; i++) sum += in[i];
  return sum;
}

/* Adler-32 with one reduction at the end, as zlib has it */
static word f(const u8 *in) {
  u32 a = 1, b = 0;
  for (int i = 0; i < LENGTH; i++) b += a += in[i];
  return (b % 65521 << 16) | a % 65521;
}

/* Fletcher's two sums, which wrap */
static word f(const u8 *in) {
  u16 a = 0, b = 0;
  for (int i = 0; i < LENGTH; i++) b += a += in[i];
  return (u32)b << 16 | a;
}

/* A CRC, bit by bit */
static word f(const u8 *in) {
  u16 crc = -1;
  for (int i = 0; i < LENGTH; i++) {
    crc ^= in[i];
    for (int bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (0xa001 & -(crc & 1));
  }
  return crc;
}

/* A polynomial hash by Horner's rule, and by its powers */
static word f(const u8 *in) {
  word h = 0;
  for (int i = 0; i < LENGTH; i++) h = h * SMALL1 + in[i];
  return h;
}
static word g(const u8 *in) {
  word h = 0, power = 1;
  for (int i = LENGTH - 1; i >= 0; i--, power *= SMALL1) h += power * in[i];
  return h;
}
