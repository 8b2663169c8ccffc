#include "rows.h"

#include <stdlib.h>
#include <string.h>

void rows_free(Rows *rows) {
  free(rows->words);
  free(rows->origins);
  free(rows->slots);
  *rows = (Rows){0};
}

static bool same(const Word *a, const Word *b, size_t width) {
  for (size_t at = 0; at < width; at++)
    if (a[at] != b[at]) return false;
  return true;
}

/* The slot that holds this row, or the empty one where it belongs. */
static uint32_t *find(const Rows *rows, const Word *row) {
  Word hash = 0;
  for (size_t at = 0; at < rows->width; at++)
    hash = ((hash << 7 | hash >> 57) ^ row[at]) * UINT64_C(0x9e3779b97f4a7c15);
  size_t slot = (size_t)(hash >> (64 - __builtin_ctzll(rows->slot_count)));
  while (rows->slots[slot] && !same(rows_at(rows, rows->slots[slot] - 1), row, rows->width))
    slot = (slot + 1) & (rows->slot_count - 1);
  return &rows->slots[slot];
}

Word *rows_draft(Rows *rows) {
  if (2 * rows->count >= rows->slot_count) {
    size_t slot_count = rows->slot_count ? 4 * rows->slot_count : 512;
    if (!RESERVE(rows->words, rows->word_room, slot_count / 2 * rows->width + 1) ||
        !RESERVE(rows->origins, rows->origin_room, slot_count / 2))
      return NULL;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots) return NULL;
    free(rows->slots);
    rows->slots = slots;
    rows->slot_count = slot_count;
    for (size_t at = 0; at < rows->count; at++) *find(rows, rows_at(rows, at)) = (uint32_t)at + 1;
  }
  return rows->words + rows->count * rows->width;
}

void rows_keep(Rows *rows, Origin origin) {
  uint32_t *slot = find(rows, rows_at(rows, rows->count));
  if (*slot) return;
  rows->origins[rows->count++] = origin;
  *slot = (uint32_t)rows->count;
}
