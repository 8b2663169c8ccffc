/* TRE matches 63 bytes against a regular expression. */
#include <klee/klee.h>
#include <stdlib.h>
#include <tre.h>

int main(void) {
  char in[64];
  klee_make_symbolic(in, sizeof in, "in");
  in[63] = 0;
  regex_t pattern;
  regmatch_t groups[5];
  if (tre_regcomp(&pattern, "^([a-z0-9._]+)@([a-z]+\\.)+[a-z]{2,3}:([0-9]+)", REG_EXTENDED)) abort();
  if (tre_regexec(&pattern, in, 5, groups, 0)) return 1;
  return atoi(in + groups[3].rm_so) % 1000 == 443;
}
