/* bzip2 decompresses 118 bytes behind a valid header. */
#include <bzlib.h>
#include <klee/klee.h>
#include <string.h>

int main(void) {
  char in[128], out[256];
  klee_make_symbolic(in, sizeof in, "in");
  memcpy(in, "BZh11AY&SY", 10);
  unsigned size = sizeof out;
  return BZ2_bzBuffToBuffDecompress(out, &size, in, sizeof in, 1, 0);
}
