// A ring buffer that is filled from any slot. With -DSLOTS=5 a write passes its end.
#include <assert.h>

#ifndef SLOTS
#define SLOTS 4
#endif

unsigned nondet_unsigned(void);
unsigned char nondet_byte(void);

int main(void) {
  unsigned char ring[4];
  unsigned head = nondet_unsigned() % SLOTS;
  for (int i = 0; i < 6; i++) {
    unsigned char byte = nondet_byte();
    ring[head] = byte;
    assert(ring[head] == byte);
    head = (head + 1) % SLOTS;
  }
}
