/* The sizes at which the shim changes its ways. None of them may change an answer, so the tests
   also build with TINY_BUDGETS, under which small queries pass every one. */
#pragma once

#ifdef TINY_BUDGETS
#define BUDGET(usual, tiny) tiny
#else
#define BUDGET(usual, tiny) usual
#endif

enum {
  INPUT_WORDS = BUDGET(64, 1),          /* of 64 bits, in a set of inputs */
  KEPT_MODELS = BUDGET(2, 1),           /* for each formula */
  KEPT_CONFLICTS = BUDGET(32, 1),       /* for each formula */
  BLOCK_BYTES = BUDGET(1 << 20, 32),    /* by which the arena of notes grows */
  FLUSH_STEP = BUDGET(64, 2),           /* writes; a flush is folded at lengths that are multiples of this, */
  CELLS_PER_FLUSHED_WRITE = 8,          /* if the array is no larger than this many cells for each */
  MOST_BYTES = BUDGET(96 << 20, 4000),  /* of all that is remembered, beyond what one query needs */
};
