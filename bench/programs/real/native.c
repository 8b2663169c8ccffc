/* Makes a driver, with its `main` renamed, a libFuzzer target. The input's bytes fill the symbolic objects. */
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

int driver_main(void);
static const uint8_t *input;
static size_t left;
static jmp_buf end;

void klee_make_symbolic(void *object, size_t size, const char *name) {
  size_t taken = size < left ? size : left;
  memset(object, 0, size);
  memcpy(object, input, taken);
  input += taken;
  left -= taken;
}

void klee_silent_exit(int status) { longjmp(end, 1); }

void klee_assume(uintptr_t condition) {
  if (!condition) longjmp(end, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  input = data;
  left = size;
  if (!setjmp(end)) driver_main();
  return 0;
}
