/* Sums decimal numbers in a string: products and remainders of digits. */
#include <klee/klee.h>
int main(void) {
  char s[9];
  klee_make_symbolic(s, sizeof s, "s");
  s[8] = 0;
  int i = 0, neg = 0, v = 0, sum = 0;
  while (s[i]) {
    if (s[i] == '-') neg = 1, i++;
    v = 0;
    if (s[i] < '0' || s[i] > '9') return -1;
    while (s[i] >= '0' && s[i] <= '9') v = v * 10 + s[i++] - '0';
    sum += neg ? -v : v;
    if (sum % 7 == 3) sum++;
    if (sum > 5000) return 2;
    if (s[i] == ',') i++;
  }
  return sum;
}
