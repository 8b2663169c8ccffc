/* Answers questions about a path: from recall if it can, and else by having a slice solved. It knows
   nothing of KLEE's objects. Its nodes are held.h's. */
#pragma once
#include "../model.h"

typedef enum { FAILED, POSSIBLE, IMPOSSIBLE } Finding;
typedef enum { INVALID = -1, EITHER = 0, VALID = 1 } Validity; /* as KLEE numbers them */

/* The caller supplies this. It decides whether the constraints and the formula have a model, and may start from the
   current one, which nearly fits. If they have,
   that becomes the current model; if not, `core` gets the places of the constraints that are to blame, as words.
   A probe is a query that KLEE did not ask for, and may fail without harm. */
Finding solve_slice(const Nodes *constraints, Node *formula, bool is_probe, Buffer *core);

/* Before a query is translated. If all that is remembered, with the caller's `more_bytes`, is past the budget,
   this forgets it, with every held node, and returns true. */
bool decide_tidy(size_t more_bytes);

/* Sets the path of the questions that follow, which take it to have a model. */
void decide_path(const Nodes *constraints);
bool decide_path_has_no_model(void); /* for a caller that doubts it */

bool decide_validity(Node *formula, Validity *validity); /* false if it failed */
Finding decide_can_fail(Node *formula);

/* After POSSIBLE, the current model gives `term` a value that it can have on the path. With no term, it is a
   model of the whole path. */
Finding decide_model(Node *term);

/* The least value above 0 that `term` can have, or a small one if that takes too long to find. It can have
   `known`, which is the result if there is no better. */
uint64_t decide_least(Node *term, uint64_t known);
