/* Recall. It keeps two things from the server's answers, and never searches.

   A conflict is a set of constraints with which a formula has no model. More constraints cannot give it one, so
   the formula is impossible on every path that has them all. Constraints are compared by identity, not by hash.

   A model is filed under the hashes of the slice and of the parts that it satisfies, and with each formula that
   is true in it. For a new query we try the model filed under its hash, or else put one together: from its parts'
   models, or from the slice's model and one of the formula's. All of that is guessing. A guess counts only if the
   formula and every constraint of the slice evaluate to true in it, so a bad guess costs only time. */
#include "recall.h"

#include <assert.h>
#include <string.h>

#include "../evaluate.h"
#include "../map.h"

enum { BYTES_PER_MODEL = 64 };

/* Kept models, by the hash of some constraints that they satisfy. A clash is harmless, as each model is evaluated. */
static Map models;
static uint64_t query_number;
static const KeptModel *loaded; /* the current model, unless that has changed since `loaded_at` */
static uint64_t loaded_at;

size_t recall_bytes(void) { return BYTES_PER_MODEL * models.count; }

void recall_forget(void) {
  map_clear(&models);
  loaded = NULL;
}

void recall_path(Formula *const *path, size_t count) {
  query_number++;
  for (size_t at = 0; at < count; at++) path[at]->on_path_at = query_number;
}

bool has_conflict(Formula *formula) {
  for (const Conflict *conflict = formula->conflicts; conflict; conflict = conflict->next) {
    size_t found = 0;
    while (found < conflict->count && conflict->constraints[found]->on_path_at == query_number) found++;
    if (found == conflict->count) return true;
  }
  return false;
}

void keep_conflict(Formula *formula, const Slice *slice, const unsigned char *places, size_t count) {
  Conflict *conflict = note_bytes(sizeof *conflict + count * sizeof(Formula *));
  while (count--) { /* The newest first, as the likeliest to be missing from another path. */
    uint32_t place = get_word(places + 4 * count);
    bool is_goal = place >= slice->constraints.count;
    if (!is_goal) conflict->constraints[conflict->count++] = slice->constraints.items[place]->formula;
  }
  conflict->next = formula->conflicts;
  formula->conflicts = conflict;
  for (int kept = 1; conflict && kept < KEPT_CONFLICTS; kept++) conflict = conflict->next;
  if (conflict) conflict->next = NULL;
}

static const KeptModel *model_for(uint64_t hash) { return (const KeptModel *)map_get(&models, hash, 0); }
static bool is_current(const KeptModel *model) { return model == loaded && loaded_at == model_version; }

static void load(const KeptModel *model) {
  if (is_current(model)) return; /* Loading it again would drop the cached values of nodes. */
  model_clear();
  for (size_t at = 0; at < model->count; at++) model_put(model->cells[at]);
  loaded = model, loaded_at = model_version;
}

static void add_cells(const KeptModel *model, const Part *part) {
  for (const Cell *cell = model->cells; cell < model->cells + model->count; cell++)
    if (part_has(part, input_bit(cell->array, cell->index))) model_put(*cell);
}

static bool satisfies(const Slice *slice, Formula *formula) {
  if (slice->is_wide || (formula && (formula->node->is_wide || !value_of(formula->node)))) return false;
  for (size_t at = slice->constraints.count; at--;)
    if (!value_of(slice->constraints.items[at])) return false;
  return true;
}

/* Makes the current model from each part's own or, for a part that has none, from one in which its newest
   constraint was true. Returns whether any part was of the second kind. */
static bool combine(const Slice *slice, int attempt) {
  bool has_guess = false;
  if (slice->part_count != 1) model_clear();
  for (const Part *part = slice->parts; part < slice->parts + slice->part_count; part++) {
    const KeptModel *model = model_for(part->hash);
    if (!model && part->newest) model = part->newest->models[attempt], has_guess = true;
    if (model && slice->part_count == 1) load(model);
    else if (model) add_cells(model, part);
  }
  return has_guess;
}

bool recall_slice_model(const Slice *slice) {
  const KeptModel *model = model_for(slice->hash);
  if (model) return load(model), satisfies(slice, NULL);
  for (int attempt = 0; attempt < KEPT_MODELS; attempt++) {
    bool has_guess = combine(slice, attempt);
    if (satisfies(slice, NULL)) return keep_model(slice, NULL), true;
    if (!has_guess) break;
  }
  return false;
}

void recall_start(const Slice *slice) {
  const KeptModel *model = model_for(slice->hash);
  if (model) load(model);
  else combine(slice, 0);
}

/* Makes the current model from `base`, with the cells of `inputs` taken from `other`. */
static void graft(const KeptModel *base, const KeptModel *other, const Inputs *inputs) {
  static Part own, rest;
  memset(own.inputs, 0, sizeof own.inputs);
  memcpy(own.inputs + inputs->first, inputs->words, (inputs->end - inputs->first) * sizeof *inputs->words);
  for (int at = 0; at < INPUT_WORDS; at++) rest.inputs[at] = ~own.inputs[at];
  model_clear();
  if (base) add_cells(base, &rest);
  add_cells(other, &own);
}

bool recall_model(const Slice *slice, Formula *formula) {
  const KeptModel *model = model_for(slice->hash + formula->hash), *base = model_for(slice->hash);
  if (model) return load(model), satisfies(slice, formula);
  for (int at = 0; at < KEPT_MODELS && formula->models[at]; at++) {
    graft(base, formula->models[at], formula->inputs);
    if (satisfies(slice, formula)) return keep_model(slice, formula), true;
  }
  return false;
}

static void file_model(uint64_t hash, const KeptModel *model) {
  uintptr_t *kept = map_at(&models, hash, 0);
  if (!*kept) *kept = (uintptr_t)model;
}

static void note_holding(Formula *formula, const KeptModel *model) {
  if (formula->models[0] == model) return;
  memmove(formula->models + 1, formula->models, (KEPT_MODELS - 1) * sizeof *formula->models);
  formula->models[0] = model;
}

void keep_model(const Slice *slice, Formula *formula) {
  assert(!formula || formula->node->is_wide || value_of(formula->node));
  assert(slice->is_wide || satisfies(slice, NULL));
  if (!loaded || !is_current(loaded)) {
    size_t count;
    const Cell *cells = model_cells(&count);
    KeptModel *model = note_bytes(sizeof *model + count * sizeof *cells);
    for (; model->count < count; model->count++) model->cells[model->count] = cells[model->count];
    loaded = model, loaded_at = model_version;
  }
  file_model(slice->hash, loaded);
  for (size_t at = 0; at < slice->part_count; at++) file_model(slice->parts[at].hash, loaded);
  for (size_t at = 0; at < slice->constraints.count; at++) note_holding(slice->constraints.items[at]->formula, loaded);
  if (!formula) return;
  file_model(slice->hash + formula->hash, loaded);
  note_holding(formula, loaded);
}
