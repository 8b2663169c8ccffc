/* A receiver of packets that are guarded by a CRC-32. It has one bug, in receive().
 * `make demo-klee` looks for it with stock KLEE, and then with MemSight as KLEE's solver. */
#include <klee/klee.h>
#include <stdint.h>

enum { SET_NAME = 'N' };

struct packet {
  uint8_t type;
  uint8_t length; /* how much of the payload is in use */
  uint8_t payload[250];
  uint32_t crc; /* of the 252 bytes above */
};

static uint32_t crc_table[256];
static uint8_t device_name[16];

static void make_crc_table(void) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8; bit++)
      crc = crc & 1 ? (crc >> 1) ^ 0xedb88320 : crc >> 1;
    crc_table[byte] = crc;
  }
}

/* The CRC of Ethernet, zip and PNG. The index of each table read depends on the input
 * and on the read before it, and such a chain is hard for a solver of arrays. */
static uint32_t crc32(const uint8_t *data, int size) {
  uint32_t crc = 0xffffffff;
  for (int i = 0; i < size; i++)
    crc = (crc >> 8) ^ crc_table[(crc ^ data[i]) & 0xff];
  return ~crc;
}

static int receive(const struct packet *packet) {
  if (crc32((const uint8_t *)packet, sizeof *packet - sizeof packet->crc) != packet->crc)
    return 1; /* damaged on its way */
  if (packet->type != SET_NAME)
    return 2;
  /* The bug: a length that fits the payload need not fit the name. */
  if (packet->length > sizeof packet->payload)
    return 3;
  for (int i = 0; i < packet->length; i++)
    device_name[i] = packet->payload[i];
  return 0;
}

int main(void) {
  struct packet packet;
  make_crc_table();
  /* Under KLEE the packet is any 256 bytes. In a native replay it is those of one test. */
  klee_make_symbolic(&packet, sizeof packet, "packet");
  return receive(&packet);
}
