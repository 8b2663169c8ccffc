/* Insertion sort of 32-bit integers: orderings, and no symbolic index. */
#include <klee/klee.h>
int main(void) {
  int a[7];
  klee_make_symbolic(a, sizeof a, "a");
  for (int i = 1; i < 7; i++) {
    int v = a[i], j = i;
    while (j > 0 && a[j - 1] > v) {
      a[j] = a[j - 1];
      j--;
    }
    a[j] = v;
  }
  return a[0];
}
