/* giflib reads a file of 96 bytes. */
#include <gif_lib.h>
#include <klee/klee.h>
#include <string.h>

static unsigned char in[96];
static int used;

static int supply(GifFileType *gif, GifByteType *to, int size) {
  if (size > (int)sizeof in - used) return 0;
  memcpy(to, in + used, size);
  used += size;
  return size;
}

int main(void) {
  int error;
  klee_make_symbolic(in, sizeof in, "in");
  GifFileType *gif = DGifOpen(0, supply, &error);
  if (!gif) return 1;
  DGifSlurp(gif);
  DGifCloseFile(gif, &error);
  return 0;
}
