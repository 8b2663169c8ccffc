/* libogg takes the packets out of 64 bytes. Each page has a CRC. */
#include <klee/klee.h>
#include <ogg/ogg.h>
#include <string.h>

int main(void) {
  static unsigned char in[64];
  klee_make_symbolic(in, sizeof in, "in");
  ogg_sync_state sync;
  ogg_sync_init(&sync);
  memcpy(ogg_sync_buffer(&sync, sizeof in), in, sizeof in);
  ogg_sync_wrote(&sync, sizeof in);
  ogg_stream_state stream;
  ogg_stream_init(&stream, 7);
  ogg_page page;
  ogg_packet packet;
  while (ogg_sync_pageout(&sync, &page) == 1 && !ogg_stream_pagein(&stream, &page))
    while (ogg_stream_packetout(&stream, &packet) == 1) continue;
  ogg_stream_clear(&stream);
  ogg_sync_clear(&sync);
  return 0;
}
