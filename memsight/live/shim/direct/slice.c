#include "slice.h"

#include <string.h>

static Slice slice;
static Buffer parts, is_taken;

static bool overlaps(const uint64_t *words, const Inputs *inputs) {
  for (unsigned at = inputs->first; at < inputs->end; at++)
    if (words[at] & inputs->words[at - inputs->first]) return true;
  return false;
}

/* Whether that was more than it had. */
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

static void take_linked(Formula *const *path, size_t count, const Inputs *wanted) {
  uint64_t reached[INPUT_WORDS] = {0};
  for (bool has_grown = include(reached, wanted); has_grown;) {
    has_grown = false;
    for (size_t at = count; at--;)
      if (!is_taken.data[at] && overlaps(reached, path[at]->inputs)) {
        is_taken.data[at] = true;
        has_grown |= include(reached, path[at]->inputs);
      }
  }
}

const Slice *slice_of(Formula *const *path, size_t count, const Inputs *wanted) {
  is_taken.size = 0;
  memset(buffer_extend(&is_taken, count + 1), !wanted, count);
  if (wanted) take_linked(path, count, wanted);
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
