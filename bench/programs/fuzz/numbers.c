/* atoi */
static word f(const u8 *in) {
  word value = 0;
  for (int i = 0; i < N && (u8)(in[i] - '0') < 10; i++) value = value * 10 + (in[i] - '0');
  return value;
}

/* Parsing with strtoul's test for overflow */
static word f(const u8 *in) {
  word value = ANY1 >> SHIFT1;
  for (int i = 0; i < ROUNDS; i++) {
    word digit = in[i] & 7;
    if (value > ((word)-1 - digit) / 10) return -1;
    value = value * 10 + digit;
  }
  return value;
}

/* Hexadecimal digits, with no branch */
static word f(const u8 *in) {
  word value = 0;
  for (int i = 0; i < N; i++) value = value * 16 + (in[i] & 15) + 9 * (in[i] >> 6);
  return value;
}

/* A number of variable length */
static word f(const u8 *in) {
  word value = 0;
  for (int i = 0; i < N && 7 * i < BITS; i++) {
    value |= (word)(in[i] & 127) << (7 * i);
    if (in[i] < 128) break;
  }
  return (value >> 1) ^ -(value & 1);
}

/* Printed in decimal, and parsed again */
static word f(const word *in) {
  char text[5];
  word rest = in[0] & 0x3ff, value = 0;
  int length = 0;
  do text[length++] = '0' + rest % 10;
  while (rest /= 10);
  while (length) value = value * 10 + (text[--length] - '0');
  return value;
}
static word g(const word *in) { return in[0] & 0x3ff; }

/* The sum of the last digits */
static word f(const word *in) {
  word rest = in[0], sum = 0;
  for (int i = 0; i < ROUNDS; i++, rest /= 10) sum += rest % 10;
  return sum;
}

/* How many digits printf needs */
static word f(const word *in) {
  word count = 1;
  for (word rest = in[0]; rest >= 10 && count < N; rest /= 10) count++;
  return count;
}

/* Digits in some base, through a table */
static word f(const word *in) {
  word rest = in[0], text = 0;
  for (int i = 0; i < ROUNDS; i++, rest /= SMALL1 % 15 + 2)
    text = (text << 8) | "0123456789abcdef"[rest % (SMALL1 % 15 + 2)];
  return text;
}

/* Eight digits at once */
static word f(const u64 *in) {
  u64 x = in[0] & 0x0f0f0f0f0f0f0f0f;
  x = (x * 10 + (x >> 8)) & 0x00ff00ff00ff00ff;
  x = (x * 100 + (x >> 16)) & 0x0000ffff0000ffff;
  return (u32)(x * 10000 + (x >> 32));
}
