/* Adler-32 */
static word f(const u8 *in) {
  u32 a = 1, b = 0;
  for (int i = 0; i < N; i++) {
    a = (a + in[i]) % 65521;
    b = (b + a) % 65521;
  }
  return (b << 16) | a;
}

/* Fletcher-16 */
static word f(const u8 *in) {
  u16 a = 0, b = 0;
  for (int i = 0; i < N; i++) {
    a = (a + in[i]) % 255;
    b = (b + a) % 255;
  }
  return (b << 8) | a;
}

/* The Internet's checksum */
static word f(const u8 *in) {
  u32 sum = 0;
  for (int i = 0; i + 1 < LONG; i += 2) sum += (in[i] << 8) | in[i + 1];
  sum = (sum & 0xffff) + (sum >> 16);
  return (u16)~(sum + (sum >> 16));
}

/* A CRC, bit by bit */
static word f(const u8 *in) {
  word crc = -1;
  for (int i = 0; i < N; i++) {
    crc ^= in[i];
    for (int bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (ANY1 & -(crc & 1));
  }
  return ~crc;
}

/* A CRC, with a table for each half of a byte */
static word f(const u8 *in) {
  word table[16], crc = 0;
  for (int i = 0; i < 16; i++) {
    table[i] = i;
    for (int bit = 0; bit < 4; bit++) table[i] = (table[i] >> 1) ^ (ANY1 & -(table[i] & 1));
  }
  for (int i = 0; i < N; i++) crc = (crc >> 4) ^ table[(crc ^ (in[i / 2] >> (i % 2 * 4))) & 15];
  return crc;
}

/* Luhn's check digit */
static word f(const u8 *in) {
  unsigned sum = 0;
  for (int i = 0; i < N; i++) {
    unsigned digit = (in[i] & 15) << (i & 1);
    sum += digit - 9 * (digit > 9);
  }
  return sum % 10;
}

/* A weighted sum, as in an ISBN */
static word f(const u8 *in) {
  word sum = 0;
  for (int i = 0; i < LONG; i++) sum += (i + 1) * (in[i] & 15);
  return sum % SMALL1;
}

/* A running remainder, as in an IBAN */
static word f(const u8 *in) {
  word rest = 0;
  for (int i = 0; i < N; i++) rest = (rest * 10 + (in[i] & 15)) % SMALL1;
  return rest;
}
