/* The kernel's share of the table in memsight/engine/budgets.py, which says what each is for. */
#pragma once
#include <stdint.h>

#define BUDGETS(X)                                                                                  \
  X(PIVOT_VALUES) X(PROPAGATION_ROUNDS) X(SCANNED_CELLS) X(FIRST_FAILURES) X(SEARCH_BYTES) X(MOVE_GATES) \
  X(MOVES_TO_RESTART) X(SWEPT_VALUES) X(SWEPT_READS) X(LONG_PATH)

#define AS_FIELD(name) uint64_t name;
typedef struct {
  BUDGETS(AS_FIELD)
} Budgets;
