/* Growing arrays of bytes. Words are 32 bits, little-endian. */
#pragma once
#include "support.h"

typedef struct {
  unsigned char *data;
  size_t size, capacity;
} Buffer;

unsigned char *buffer_extend(Buffer *buffer, size_t more); /* the new bytes, not yet set */
void buffer_add(Buffer *buffer, const void *bytes, size_t size);
void buffer_add_word(Buffer *buffer, uint32_t word);
FORMAT(2) void buffer_print(Buffer *buffer, const char *format, ...);
const char *buffer_text(Buffer *buffer); /* the contents, with a NUL after them */
void buffer_free(Buffer *buffer);

uint32_t get_word(const unsigned char *bytes);
void put_word(unsigned char *bytes, uint32_t word);
