/* LZO decompresses 64 bytes. */
#include <klee/klee.h>
#include <minilzo.h>

int main(void) {
  unsigned char in[64], out[256];
  klee_make_symbolic(in, sizeof in, "in");
  lzo_uint size = sizeof out;
  return lzo1x_decompress_safe(in, sizeof in, out, &size, 0);
}
