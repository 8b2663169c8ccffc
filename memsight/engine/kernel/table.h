/* A hash table from a few words to one. */
#pragma once
#include "node.h"

typedef struct {
  size_t key_words;        /* set by its owner */
  size_t count, slot_count;
  Word *entries;   /* in the order in which they came: each a key, and then its value */
  uint32_t *slots; /* numbers of entries, from 1 */
} Table;

static inline Word *table_entry(const Table *table, size_t number) {
  return table->entries + number * (table->key_words + 1);
}

static inline size_t table_bytes(const Table *table) {
  return table->count * (table->key_words + 1) * sizeof(Word) + table->slot_count * sizeof *table->slots;
}

/* Where the key's value is, or NULL. */
Word *table_find(const Table *table, const Word *key);

/* The same, but a key that is absent is added with `value`. NULL if there is no memory. */
Word *table_add(Table *table, const Word *key, Word value);

void table_clear(Table *table);
void table_free(Table *table);
