/* Brotli decompresses 64 bytes. */
#include <brotli/decode.h>
#include <klee/klee.h>

int main(void) {
  uint8_t in[64], out[256];
  klee_make_symbolic(in, sizeof in, "in");
  in[0] &= 0xfe; /* a window of 64 KB */
  size_t size = sizeof out;
  return BrotliDecoderDecompress(sizeof in, in, &size, out);
}
