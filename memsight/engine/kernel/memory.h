/* Arrays that grow. Without memory a search gives up, and another method goes on. */
#pragma once
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_OF(type) \
  struct {             \
    type *at;          \
    size_t room;       \
  }

static inline bool reserve_bytes(void *items, size_t *room, size_t count, size_t size) {
  void *memory;
  memcpy(&memory, items, sizeof memory);
  memory = realloc(memory, (count + count / 2) * size);
  if (!memory) return false;
  memcpy(items, &memory, sizeof memory);
  *room = count + count / 2;
  return true;
}

/* Makes an ARRAY_OF hold at least `count` items. False if there is no memory. */
#define RESERVE(array, count) \
  ((size_t)(count) <= (array).room || reserve_bytes(&(array).at, &(array).room, (size_t)(count), sizeof *(array).at))
