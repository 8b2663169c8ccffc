/* Zstandard reads the header of an entropy table from 64 bytes. */
#define FSE_STATIC_LINKING_ONLY
#include <fse.h>
#include <klee/klee.h>

int main(void) {
  unsigned char in[64];
  short counts[53];
  unsigned last_symbol = 52, table_log;
  klee_make_symbolic(in, sizeof in, "in");
  return FSE_isError(FSE_readNCount(counts, &last_symbol, &table_log, in, sizeof in));
}
