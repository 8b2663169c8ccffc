/* Slicing. Two formulas are linked if they can read the same input cell. The slice for a goal is every constraint
   that is linked to it, directly or through others: we grow the set of cells reached until it stays the same.

   If the slice and the goal have no model, the path and the goal have none, since the path only adds constraints.
   If they have one, it extends to the path: the other constraints read other cells, and can be satisfied because
   the path has a model. To take too many constraints is harmless, so a set of cells may err on the large side.

   The second half also needs every read to lie within its array, since cells past the end are not counted as
   inputs, of a constant array either. KLEE's own slices make the same assumption: it checks an access's bounds
   before it reads. A constraint could otherwise be left out wrongly, which can give a wrong "possible" but never
   a wrong "impossible".

   A slice is also cut into parts that are not linked to each other, so that recall.c can combine their models. */
#include "slice.h"

#include <assert.h>
#include <string.h>

static Slice slice;
static Buffer parts, is_taken;

static bool overlaps(const uint64_t *words, const Inputs *inputs) {
  for (unsigned at = inputs->first; at < inputs->end; at++)
    if (words[at] & inputs->words[at - inputs->first]) return true;
  return false;
}

/* Adds the inputs to the set, and returns whether it grew. */
static bool include(uint64_t *words, const Inputs *inputs) {
  uint64_t more = 0;
  for (unsigned at = inputs->first; at < inputs->end; at++) {
    more |= inputs->words[at - inputs->first] & ~words[at];
    words[at] |= inputs->words[at - inputs->first];
  }
  return more;
}

static void merge(Part *part, const Part *other) {
  for (int at = 0; at < INPUT_WORDS; at++) part->inputs[at] |= other->inputs[at];
  part->hash += other->hash;
  if (other->newest && (!part->newest || other->newest_at > part->newest_at))
    part->newest = other->newest, part->newest_at = other->newest_at;
}

/* The constraint joins all the parts that it is linked to into one, or starts a new one. */
static void add_to_parts(Formula *constraint, size_t place) {
  Part *home = NULL;
  for (size_t at = 0; at < slice.part_count; at++) {
    Part *part = &slice.parts[at];
    if (!overlaps(part->inputs, constraint->inputs)) continue;
    if (!home) {
      home = part;
      continue;
    }
    merge(home, part);
    *part = slice.parts[--slice.part_count];
    at--;
  }
  if (!home) {
    parts.size = slice.part_count * sizeof(Part);
    home = memset(buffer_extend(&parts, sizeof(Part)), 0, sizeof(Part));
    slice.parts = (Part *)parts.data;
    slice.part_count++;
  }
  include(home->inputs, constraint->inputs);
  home->hash += constraint->hash;
  if (!home->newest && constraint->models[0]) home->newest = constraint, home->newest_at = place;
}

static void take_linked(Formula *const *path, size_t count, uint64_t *reached) {
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (size_t at = count; at--;)
      if (!is_taken.data[at] && overlaps(reached, path[at]->inputs)) {
        is_taken.data[at] = true;
        has_grown |= include(reached, path[at]->inputs);
      }
  }
}

/* Takes the constraints from place `first` on, and no others. */
static void take_suffix(size_t count, size_t first) {
  assert(first <= count);
  is_taken.size = 0;
  memset(buffer_extend(&is_taken, count), false, first);
  memset(is_taken.data + first, true, count - first);
}

static const Slice *gather(Formula *const *path, size_t count) {
  slice.constraints.count = slice.part_count = slice.hash = 0;
  slice.is_wide = false;
  /* The newest first, since those tend to read most, and so leave few parts to go through. */
  for (size_t at = count; at--;)
    if (is_taken.data[at]) add_to_parts(path[at], at);
  for (size_t at = 0; at < count; at++) {
    if (!is_taken.data[at]) continue;
    nodes_add(&slice.constraints, path[at]->node);
    slice.hash += path[at]->hash;
    slice.is_wide |= path[at]->node->is_wide;
  }
  return &slice;
}

const Slice *slice_of(Formula *const *path, size_t count, const Inputs *wanted) {
  uint64_t reached[INPUT_WORDS] = {0};
  take_suffix(count, wanted ? count : 0);
  if (wanted && include(reached, wanted)) take_linked(path, count, reached);
  return gather(path, count);
}

const Slice *slice_of_suffix(Formula *const *path, size_t count, size_t first) {
  uint64_t reached[INPUT_WORDS] = {0};
  take_suffix(count, first);
  for (size_t at = first; at < count; at++) include(reached, path[at]->inputs);
  take_linked(path, count, reached);
  return gather(path, count);
}
