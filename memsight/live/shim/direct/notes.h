/* What is remembered of nodes. It all lives in one arena, which is dropped whole past a budget. */
#pragma once
#include "../model.h"
#include "budgets.h"

/* The input cells that a node can read. Each cell has a bit. When the bits run out, cells share them, which only
   makes slices larger than they need be. */
typedef struct Inputs {
  unsigned first, end; /* Only these words are not 0, and only they are stored. */
  uint64_t words[];
} Inputs;

typedef struct {
  size_t count;
  Cell cells[];
} KeptModel;

/* Constraints that leave no model to a formula. */
typedef struct Conflict {
  struct Conflict *next;
  size_t count;
  struct Formula *constraints[];
} Conflict;

/* A constraint or a goal. */
typedef struct Formula {
  Node *node;
  const Inputs *inputs;
  uint64_t hash;
  uint64_t on_path_at;                  /* the number of the last query whose path had it */
  const KeptModel *models[KEPT_MODELS]; /* in which it was true, the newest first */
  Conflict *conflicts;
} Formula;

void *note_bytes(size_t size); /* zeroed */
const Inputs *inputs_of(Node *node);
unsigned input_bit(const Node *array, uint32_t index);
Formula *formula_of(Node *node);

size_t notes_bytes(void);
void notes_forget(void); /* while their nodes still live */
