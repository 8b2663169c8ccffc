#include "flush.h"

#include "../map.h"
#include "budgets.h"
#include "held.h"
#include "layout.h"

enum { BYTES_PER_WRITE = 100 }; /* in KLEE, where we keep them alive */

typedef struct {
  const KleeUpdate *newest;
  const KleeArray *array;
  Node *node;
} Flush;

static Buffer flushes;
static Map places; /* among those, from 1, by a hash and the number of clashes before it */
static size_t total_bytes;

static uint64_t index_of(const KleeUpdate *write) { return write->index->constant.value; }

/* A byte, or one more than any if it is symbolic. */
static uint64_t byte_of(const KleeUpdate *write) { return is_constant_expr(write->value) ? write->value->constant.value : 256; }

/* Only some lengths are folded, so that a buffer that is read as it fills is not copied for every byte. */
bool is_flush(const KleeUpdate *newest, const KleeArray *array) {
  if (newest->size % FLUSH_STEP || array->constants.begin == array->constants.end) return false;
  if (newest->size < array->size / CELLS_PER_FLUSHED_WRITE) return false;
  uint64_t limit = array->size;
  for (const KleeUpdate *write = newest; write; limit = index_of(write), write = write->next)
    if (!is_sound_update(write) || !is_constant_expr(write->index) || index_of(write) >= limit) return false;
  return true;
}

static bool are_alike(const KleeUpdate *a, const KleeUpdate *b) {
  while (a && b && index_of(a) == index_of(b) && byte_of(a) == byte_of(b)) a = a->next, b = b->next;
  return !a && !b;
}

static Node *new_array(const KleeUpdate *newest, const Node *root) {
  Node *node = hold(node_array(root->array->name));
  Buffer *cells = &node->array->cells;
  node->array->size = root->array->size;
  buffer_add(cells, root->array->cells.data, root->array->cells.size);
  for (const KleeUpdate *write = newest; write; write = write->next) cells->data[index_of(write)] = (unsigned char)byte_of(write);
  total_bytes += cells->size;
  return node;
}

Node *flushed_array(const KleeUpdate *newest, const KleeArray *array, const Node *root) {
  uint64_t hash = (uintptr_t)array;
  for (const KleeUpdate *write = newest; write; write = write->next) hash = mix(hash + (index_of(write) << 9 | byte_of(write)));
  total_bytes += BYTES_PER_WRITE * newest->size;
  for (uint32_t clashes = 0;; clashes++) {
    uintptr_t *place = map_at(&places, hash, clashes);
    if (!*place) {
      buffer_add(&flushes, &(Flush){newest, array, new_array(newest, root)}, sizeof(Flush));
      *place = flushes.size / sizeof(Flush);
    }
    const Flush *known = (const Flush *)flushes.data + *place - 1;
    if (known->array == array && (known->newest == newest || are_alike(known->newest, newest))) return known->node;
  }
}

size_t flush_bytes(void) { return total_bytes; }

void flush_forget(void) {
  map_clear(&places);
  flushes.size = total_bytes = 0;
}
