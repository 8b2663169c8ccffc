/* libdeflate decompresses 64 bytes. */
#include <klee/klee.h>
#include <libdeflate.h>

/* A processor with no extensions. The library would ask by CPUID, which KLEE cannot run. */
unsigned libdeflate_x86_cpu_features = 1u << 31;
void libdeflate_init_x86_cpu_features(void) {}

int main(void) {
  unsigned char in[64], out[256];
  klee_make_symbolic(in, sizeof in, "in");
  size_t size;
  return libdeflate_deflate_decompress(libdeflate_alloc_decompressor(), in, sizeof in, out, sizeof out, &size);
}
