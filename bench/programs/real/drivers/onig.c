/* Oniguruma compiles a pattern of 8 bytes. */
#include <klee/klee.h>
#include <oniguruma.h>

int main(void) {
  UChar in[8];
  klee_make_symbolic(in, sizeof in, "in");
  OnigEncoding encoding = ONIG_ENCODING_ASCII;
  onig_initialize(&encoding, 1);
  regex_t *pattern;
  OnigErrorInfo error;
  return onig_new(&pattern, in, in + sizeof in, ONIG_OPTION_NONE, encoding, ONIG_SYNTAX_DEFAULT, &error);
}
