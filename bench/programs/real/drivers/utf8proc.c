/* utf8proc folds the case of 8 bytes, and composes them. */
#include <klee/klee.h>
#include <utf8proc.h>

int main(void) {
  utf8proc_uint8_t in[8];
  utf8proc_int32_t out[64];
  klee_make_symbolic(in, sizeof in, "in");
  utf8proc_option_t options = UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD;
  utf8proc_ssize_t count = utf8proc_decompose(in, sizeof in, out, 64, options);
  return count < 0 || count > 64 || utf8proc_normalize_utf32(out, count, options) < 0;
}
