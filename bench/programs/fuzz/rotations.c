/* Rounds that add, rotate and xor */
static word f(const word *in) {
  word a = in[0], b = in[1];
  for (int i = 0; i < ROUNDS; i++) {
    a += b;
    b = ROTATE(b, SHIFT1) ^ a;
    a = ROTATE(a, SHIFT2);
  }
  return a ^ b;
}

/* A rotation by an input, and back */
static word f(const word *in) { return ROTATE(ROTATE(in[0], in[1]), BITS - in[1]); }
static word g(const word *in) { return in[0]; }

/* Rotations by the data, as in RC5 */
static word f(const word *in) {
  word a = in[0], b = in[1];
  for (int i = 0; i < ROUNDS; i++) {
    word next = ROTATE(a ^ b, b) + ANY1;
    a = b;
    b = next;
  }
  return b;
}

/* The mixing functions of SHA-2 */
static word f(const word *in) {
  word sigma = ROTATE(in[0], SHIFT1) ^ ROTATE(in[0], SHIFT2) ^ (in[0] >> SHIFT3);
  return sigma + ((in[0] & in[1]) ^ (~in[0] & in[2])) + ANY1;
}

/* Feistel rounds, done and undone */
static word f(const word *in) {
  word a = in[0], b = in[1];
  for (int i = 0; i < ROUNDS; i++) {
    a += ((b << 4) ^ (b >> 5)) + ANY1;
    b += ((a << 4) ^ (a >> 5)) + ANY2;
  }
  for (int i = 0; i < ROUNDS; i++) {
    b -= ((a << 4) ^ (a >> 5)) + ANY2;
    a -= ((b << 4) ^ (b >> 5)) + ANY1;
  }
  return a;
}
static word g(const word *in) { return in[0]; }

/* A checksum that rotates */
static word f(const u8 *in) {
  word sum = 0;
  for (int i = 0; i < LONG; i++) sum = ROTATE(sum, SHIFT1) + in[i];
  return sum;
}
