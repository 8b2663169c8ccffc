#include "table.h"

#include <stdlib.h>
#include <string.h>

static inline bool same(const Word *a, const Word *b, size_t words) {
  for (size_t at = 0; at < words; at++)
    if (a[at] != b[at]) return false;
  return true;
}

/* The slot that holds this key, or the empty one where it belongs. */
static inline uint32_t *slot_of(const Table *table, const Word *key) {
  Word hash = 0;
  for (size_t at = 0; at < table->key_words; at++)
    hash = ((hash << 7 | hash >> 57) ^ key[at]) * UINT64_C(0x9e3779b97f4a7c15);
  assert(table->count < table->slot_count); /* Or the probing would not end. */
  size_t slot = (size_t)(hash >> (64 - __builtin_ctzll(table->slot_count)));
  while (table->slots[slot] && !same(table_entry(table, table->slots[slot] - 1), key, table->key_words))
    slot = (slot + 1) & (table->slot_count - 1);
  return &table->slots[slot];
}

Word *table_find(const Table *table, const Word *key) {
  uint32_t number = table->count ? *slot_of(table, key) : 0;
  return number ? table_entry(table, number - 1) + table->key_words : NULL;
}

static bool grow(Table *table) {
  size_t slot_count = table->slot_count ? 4 * table->slot_count : 128;
  Word *entries = realloc(table->entries, slot_count / 2 * (table->key_words + 1) * sizeof(Word));
  if (entries) table->entries = entries;
  uint32_t *slots = entries ? calloc(slot_count, sizeof *slots) : NULL;
  if (!slots) return false;
  free(table->slots);
  table->slots = slots;
  table->slot_count = slot_count;
  for (size_t at = 0; at < table->count; at++) *slot_of(table, table_entry(table, at)) = (uint32_t)at + 1;
  return true;
}

Word *table_add(Table *table, const Word *key, Word value) {
  if (2 * table->count >= table->slot_count && !grow(table)) return NULL;
  uint32_t *slot = slot_of(table, key);
  if (!*slot) {
    Word *entry = table_entry(table, table->count);
    for (size_t at = 0; at < table->key_words; at++) entry[at] = key[at];
    entry[table->key_words] = value;
    *slot = (uint32_t)++table->count;
  }
  return table_entry(table, *slot - 1) + table->key_words;
}

void table_clear(Table *table) {
  /* Newest first, so that each key is still found where it was put. */
  while (table->count) *slot_of(table, table_entry(table, --table->count)) = 0;
}

void table_free(Table *table) {
  free(table->entries);
  free(table->slots);
  *table = (Table){.key_words = table->key_words};
}
