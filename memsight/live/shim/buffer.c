#include "buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

unsigned char *buffer_extend(Buffer *buffer, size_t more) {
  if (!buffer->data || buffer->capacity - buffer->size < more) {
    buffer->capacity = buffer->size + buffer->size / 2 + more + 16;
    buffer->data = resize(buffer->data, buffer->capacity);
  }
  buffer->size += more;
  return buffer->data + buffer->size - more;
}

void buffer_add(Buffer *buffer, const void *bytes, size_t size) {
  if (size) memcpy(buffer_extend(buffer, size), bytes, size);
}

void buffer_add_word(Buffer *buffer, uint32_t word) { put_word(buffer_extend(buffer, 4), word); }

void buffer_print(Buffer *buffer, const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (size < 0) stop("out of memory");
  buffer_add(buffer, text, (size_t)size);
  free(text);
}

const char *buffer_text(Buffer *buffer) {
  *buffer_extend(buffer, 1) = 0;
  buffer->size--;
  return (const char *)buffer->data;
}

void buffer_free(Buffer *buffer) {
  free(buffer->data);
  *buffer = (Buffer){0};
}

uint32_t get_word(const unsigned char *bytes) {
  return bytes[0] | ((uint32_t)bytes[1] << 8) | ((uint32_t)bytes[2] << 16) | ((uint32_t)bytes[3] << 24);
}

void put_word(unsigned char *bytes, uint32_t word) {
  for (int at = 0; at < 4; at++) bytes[at] = (unsigned char)(word >> (8 * at));
}
