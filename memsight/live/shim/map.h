/* A hash table from a word and a number to a word. An absent key has 0. */
#pragma once
#include "support.h"

typedef struct {
  struct Slot {
    uint64_t word;
    uint32_t number, generation; /* A slot of an earlier generation is empty. */
    uintptr_t value;
  } *slots;
  size_t count, slot_count;
  uint32_t generation;
} Map;

uintptr_t map_get(const Map *map, uint64_t word, uint32_t number);
uintptr_t *map_at(Map *map, uint64_t word, uint32_t number); /* valid until the next key is added */
void map_clear(Map *map);
