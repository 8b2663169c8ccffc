/* A set of rows of words. Each row remembers how it was first reached. */
#pragma once
#include "graph.h"

typedef struct {
  uint32_t parent; /* a row of the level before */
  Word choice;     /* the value of this level's input */
} Origin;

typedef struct {
  size_t width, count;
  Word *words;
  Origin *origins;
  uint32_t *slots; /* a hash table of row numbers, from 1 */
  size_t slot_count, word_room, origin_room;
} Rows;

void rows_free(Rows *rows);

/* Where the next row is to be written, before `rows_keep` adds it unless it is there already. NULL if
   there is no memory. */
Word *rows_draft(Rows *rows);
void rows_keep(Rows *rows, Origin origin);

static inline const Word *rows_at(const Rows *rows, size_t number) {
  return rows->words + number * rows->width;
}

static inline size_t rows_bytes(const Rows *rows) {
  return rows->count * (rows->width * sizeof(Word) + sizeof(Origin)) + rows->slot_count * sizeof *rows->slots;
}
