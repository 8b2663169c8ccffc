/* The constraints that bear on a goal, in parts that share no input with each other. */
#pragma once
#include "notes.h"

typedef struct {
  uint64_t inputs[INPUT_WORDS];
  uint64_t hash;    /* the sum of its constraints' */
  Formula *newest;  /* of its constraints that were true in some model, or NULL */
  size_t newest_at; /* and its place on the path */
} Part;

typedef struct {
  Nodes constraints; /* in the order of the path */
  Part *parts;
  size_t part_count;
  uint64_t hash;
  bool is_wide; /* It cannot be evaluated here. */
} Slice;

/* Valid until the next call. With no `wanted` it is the whole path. */
const Slice *slice_of(Formula *const *path, size_t count, const Inputs *wanted);

/* The constraints from place `first` on, and those that are linked to them. */
const Slice *slice_of_suffix(Formula *const *path, size_t count, size_t first);

static inline bool part_has(const Part *part, unsigned bit) { return (part->inputs[bit / 64] >> (bit % 64)) & 1; }
