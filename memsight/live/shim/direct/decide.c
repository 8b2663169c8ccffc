#include "decide.h"

#include <assert.h>

#include "../evaluate.h"
#include "../map.h"
#include "held.h"
#include "recall.h"

enum { BYTES_PER_PATH = 64 };
enum { MOST_PROBES = 48, COST_OF_FAILURE = 16 /* probes */ };

static Buffer path; /* of Formula pointers */
static uint64_t path_hash; /* the sum of theirs */
static Map possible_paths; /* the hashes of those that are known to have a model */
static bool doubts_paths;  /* Until then, that table stays empty. */

static Formula **path_formulas(void) { return (Formula **)path.data; }
static size_t path_length(void) { return path.size / sizeof(Formula *); }

static void forget_all(void) {
  model_clear();
  map_clear(&possible_paths);
  recall_forget();
  notes_forget();
  held_forget();
}

/* What one query needs comes on top of the budget, or a path that is itself past the budget would be
   forgotten and translated again for every query. */
bool decide_tidy(size_t more_bytes) {
  static size_t bytes_before, largest_query;
  size_t bytes = more_bytes + held_bytes() + notes_bytes() + recall_bytes() + BYTES_PER_PATH * possible_paths.count;
  if (bytes > bytes_before + largest_query) largest_query = bytes - bytes_before;
  bytes_before = bytes;
  if (bytes <= MOST_BYTES + 2 * largest_query) return false;
  forget_all();
  bytes_before = largest_query = 0;
  return true;
}

void decide_path(const Nodes *constraints) {
  path.size = path_hash = 0;
  Formula **formulas = (Formula **)buffer_extend(&path, constraints->count * sizeof *formulas);
  for (size_t at = 0; at < constraints->count; at++) {
    formulas[at] = formula_of(constraints->items[at]);
    path_hash += formulas[at]->hash;
  }
  recall_path(formulas, constraints->count);
}

static const Slice *slice_for(Node *node) {
  return slice_of(path_formulas(), path_length(), node ? inputs_of(node) : NULL);
}

/* With no formula, it asks for any model of the slice. */
static Finding ask_and_keep(const Slice *slice, Formula *formula, bool is_probe) {
  static Buffer core;
  core.size = 0;
  recall_start(slice);
  Finding finding = solve_slice(&slice->constraints, formula ? formula->node : held_constant(1, true), is_probe, &core);
  if (finding == POSSIBLE) keep_model(slice, formula);
  if (finding == IMPOSSIBLE && formula) keep_conflict(formula, slice, core.data, core.size / 4);
  return finding;
}

static Finding find_model(const Slice *slice, Formula *formula, bool is_probe) {
  return recall_model(slice, formula) ? POSSIBLE : ask_and_keep(slice, formula, is_probe);
}

Finding decide_model(Node *term) {
  const Slice *slice = slice_for(term);
  return recall_slice_model(slice) ? POSSIBLE : ask_and_keep(slice, NULL, false);
}

/* KLEE is likely to add a formula to the path once it has heard that it can hold. */
static void note_possible(const Formula *formula) {
  if (doubts_paths) *map_at(&possible_paths, path_hash + formula->hash, 0) = true;
}

/* Only the constraints after the longest prefix that is known to have a model need a look, with their slices. */
bool decide_path_has_no_model(void) {
  doubts_paths = true;
  size_t known = path_length();
  for (uint64_t hash = path_hash; known && !map_get(&possible_paths, hash, 0);) hash -= path_formulas()[--known]->hash;
  if (known == path_length()) return false;
  const Slice *slice = slice_of_suffix(path_formulas(), path_length(), known);
  /* With a constraint as its goal, this query has a time limit. If it fails we trust KLEE, and do not ask again. */
  Formula *newest = path_formulas()[path_length() - 1];
  if (!recall_slice_model(slice) && ask_and_keep(slice, newest, false) == IMPOSSIBLE) return true;
  *map_at(&possible_paths, path_hash, 0) = true;
  return false;
}

/* The side of a branch that a remembered model of the slice takes, or NULL. */
static Formula *side_taken(const Slice *slice, Formula *holding, Formula *failing) {
  if (holding->node->is_wide || !recall_slice_model(slice)) return NULL;
  Formula *side = value_of(holding->node) ? holding : failing;
  keep_model(slice, side);
  return side;
}

static Finding try_side(const Slice *slice, Formula *side, const Formula *taken) {
  Finding finding = side == taken ? POSSIBLE : find_model(slice, side, false);
  if (finding == POSSIBLE) note_possible(side);
  return finding;
}

bool decide_validity(Node *formula, Validity *validity) {
  Formula *holding = formula_of(formula), *failing = formula_of(negation(formula));
  *validity = has_conflict(failing) ? VALID : has_conflict(holding) ? INVALID : EITHER;
  if (*validity != EITHER) return true;
  const Slice *slice = slice_for(formula);
  Formula *taken = side_taken(slice, holding, failing);
  Finding fails = try_side(slice, failing, taken);
  /* The path has a model, so a formula that cannot fail holds in it. */
  Finding holds = fails == POSSIBLE ? try_side(slice, holding, taken) : POSSIBLE;
  *validity = fails == IMPOSSIBLE ? VALID : holds == IMPOSSIBLE ? INVALID : EITHER;
  return fails != FAILED && holds != FAILED;
}

Finding decide_can_fail(Node *formula) {
  Formula *holding = formula_of(formula), *failing = formula_of(negation(formula));
  if (has_conflict(failing)) return IMPOSSIBLE;
  const Slice *slice = slice_for(formula);
  return try_side(slice, failing, side_taken(slice, holding, failing));
}

static Node *at_most(Node *a, Node *b) { return held_node(OP_ULE, 1, a, b, NULL); }

/* Whether `term` can lie from `low` to `high`. If so, it does in the current model. */
static Finding probe(const Slice *slice, Node *term, uint64_t low, uint64_t high) {
  Node *above = at_most(held_constant(term->width, low), term), *below = at_most(term, held_constant(term->width, high));
  Formula *between = formula_of(held_node(OP_AND, 1, above, below, NULL));
  return has_conflict(between) ? IMPOSSIBLE : find_model(slice, between, true);
}

/* From `low` to just under `high`. While they are far apart it halves the difference of their lengths in bits,
   so that a small value takes few steps to find. */
static uint64_t middle(uint64_t low, uint64_t high) {
  int more_bits = __builtin_clzll(low) - __builtin_clzll(high);
  return more_bits > 1 ? low << (more_bits / 2) : low + (high - low) / 2;
}

/* A binary search, in which each model that is found lowers the upper end to its own value. */
uint64_t decide_least(Node *term, uint64_t known) {
  assert(!term->is_wide && term->width <= 64);
  const Slice *slice = slice_for(term);
  if (!known && probe(slice, term, 1, UINT64_MAX) == POSSIBLE) known = (uint64_t)value_of(term);
  uint64_t low = 1;
  for (int probes = 0; low < known && probes < MOST_PROBES; probes++) {
    uint64_t high = probes ? middle(low, known) : low; /* It is often 1. */
    Finding finding = probe(slice, term, low, high);
    if (finding == POSSIBLE) known = (uint64_t)value_of(term);
    else low = high + 1;
    if (finding == FAILED) probes += COST_OF_FAILURE;
  }
  return known;
}
