#include "map.h"

#include <stdlib.h>

static struct Slot *slot_of(const Map *map, uint64_t word, uint32_t number) {
  size_t at = (size_t)(mix(word + number * UINT64_C(0x100000001b3)) >> 20);
  for (;; at++) {
    struct Slot *slot = &map->slots[at & (map->slot_count - 1)];
    if (slot->generation != map->generation || (slot->word == word && slot->number == number)) return slot;
  }
}

uintptr_t map_get(const Map *map, uint64_t word, uint32_t number) {
  const struct Slot *slot = map->count ? slot_of(map, word, number) : NULL;
  return slot && slot->generation == map->generation ? slot->value : 0;
}

static void grow(Map *map) {
  Map old = *map;
  *map = (Map){.slot_count = old.slot_count ? 2 * old.slot_count : 256, .generation = 1};
  map->slots = allocate(map->slot_count * sizeof *map->slots);
  for (struct Slot *slot = old.slots; old.count && slot < old.slots + old.slot_count; slot++)
    if (slot->generation == old.generation) *map_at(map, slot->word, slot->number) = slot->value;
  free(old.slots);
}

uintptr_t *map_at(Map *map, uint64_t word, uint32_t number) {
  if (2 * map->count >= map->slot_count) grow(map);
  struct Slot *slot = slot_of(map, word, number);
  if (slot->generation != map->generation) {
    *slot = (struct Slot){word, number, map->generation, 0};
    map->count++;
  }
  return &slot->value;
}

void map_clear(Map *map) {
  map->count = 0;
  if (++map->generation) return;
  free(map->slots); /* The generations have come round. */
  *map = (Map){0};
}
