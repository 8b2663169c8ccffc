/* A system of linear equations */
static word f(const word *in) {
  u32 seed = (u32)ANY1;
  word holds = 1;
  for (int row = 0; row < N; row++) {
    word sum = 0;
    for (int i = 0; i < N; i++) sum += ((seed = seed * 1664525 + 1013904223) >> 22) * (in[i] - i);
    holds &= sum == SMALL1 * (ROUNDS & 1);
  }
  return holds;
}

/* A system of linear inequalities over bytes */
static word f(const u8 *in) {
  u32 seed = (u32)ANY1;
  word holds = 1;
  for (int row = 0; row < ROUNDS; row++) {
    sword sum = 0;
    for (int i = 0; i < N; i++) sum += ((i32)(seed = seed * 1664525 + 1013904223) >> 27) * in[i];
    holds &= (sum > SMALL1) & (sum < SMALL1 + SMALL2);
  }
  return holds;
}

/* Repeated squaring */
static word f(const word *in) {
  word x = (in[0] ^ in[1]) << (ROUNDS & 1);
  for (int i = 0; i < LONG; i++) x = x * x;
  return x;
}

/* Squaring and adding, as in Pollard's rho */
static word f(const word *in) {
  word x = in[0];
  for (int i = 0; i < N; i++) x = x * x + SMALL1;
  return x;
}

/* A power modulo a small number */
static word f(const u8 *in) {
  word base = in[0], power = 1;
  for (int exponent = LONG; exponent; exponent /= 2) {
    if (exponent & 1) power = power * base % SMALL1;
    base = base * base % SMALL1;
  }
  return power;
}

/* A product of sums */
static word f(const word *in) {
  word product = SMALL1;
  for (int i = 0; i + 1 < LONG; i += 2) product *= in[i] + in[i + 1];
  return product;
}

/* A determinant */
static word f(const word *in) { return in[0] * in[3] - in[1] * in[2]; }

/* A difference of squares */
static word f(const u8 *in) { return (u8)((in[0] + in[1]) * (in[0] - in[1])); }
static word g(const u8 *in) { return (u8)(in[0] * in[0] - in[1] * in[1]); }

/* An inverse by Newton's method */
static word f(const word *in) {
  word odd = in[0] | 1, inverse = odd;
  for (int i = 0; i < ROUNDS; i++) inverse *= 2 - odd * inverse;
  return inverse * odd;
}

/* A squared distance */
static word f(const u8 *in) {
  word sum = 0;
  for (int i = 0; i < ROUNDS; i++) sum += (in[i] - in[i + 4]) * (in[i] - in[i + 4]);
  return sum;
}

/* A recurrence like Fibonacci's */
static word f(const word *in) {
  word a = in[0], b = in[1];
  for (int i = 0; i < LONG; i++) {
    word next = a + b;
    a = b;
    b = next;
  }
  return b;
}
