/* The kernel's share of rewriter/thresholds.py, which says what each is for. */
#pragma once
#include <stdint.h>

#define THRESHOLDS(X)                                                                                      \
  X(pivot_values) X(propagation_rounds) X(scanned_cells) X(conjunct_bits) X(decision_bits) X(deepest_decision) \
  X(first_failures) X(move_gates) X(moves_to_restart) X(swept_values) X(swept_reads) X(most_cases) X(search_bytes)     \
  X(long_path) X(order_anchors)

#define AS_FIELD(name) uint64_t name;
typedef struct {
  THRESHOLDS(AS_FIELD)
} Thresholds;
