/* A term as the kernel holds it, and what its operator means. */
#pragma once
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "codes.h"

typedef uint64_t Word;
typedef int64_t SignedWord;

#define AS_ENUMERATOR(name) name,
typedef enum { OPERATORS(AS_ENUMERATOR) OPERATOR_COUNT } Op;

#define OP(name) name
#include "../operators.h"

enum { NONE = -1 };

/* The values `low`, `low` + 1, … `low` + `span`, which may wrap past the greatest one, as far as they have
   0 at the bits of `zeros` and 1 at the bits of `ones`. A wrapping arc is how small negative numbers stay
   next to small positive ones. */
typedef struct {
  Word low, span, zeros, ones;
} Range;

/* A function of a *pivot*, a term with few values. Place i stands for the pivot's value `first` + i. */
typedef struct Map {
  Word first, pivot_mask, size;
  unsigned width;
  Word varying, ones; /* the bits that differ among its values, and of the others those that are 1 */
  Word *planes;       /* for each varying bit, lowest first, the set of places where it is 1 */
  Range range;        /* of all its values */
  Word values[];
} Map;

typedef struct {
  Op op;
  unsigned width, depth;
  int args[3];       /* NONE where there are fewer. A cell's first is its array, and a MAP's its pivot. */
  Word payload;      /* a constant's value, an extract's offset, a cell's index, or a table's number */
  Range range;       /* what holds in every query */
  const void *cells; /* of a LOOKUP or TABLE: bytes if the width is at most 8, else words */
  Word cell_count;
  Map *map;      /* of a MAP. A pivot has the map of its own values. */
  int shifted;   /* The node is the OR of this one's value shifted right by each amount in `shifts`, */
  Word shifts;   /* which has a bit for each. Most nodes are just themselves, shifted by 0. */
  uint64_t seen; /* the number of the last problem that used this node */
  int gate;      /* its place among that problem's gates */
} Node;

static inline Word map_at(const Map *map, Word pivot) {
  Word place = (pivot - map->first) & map->pivot_mask;
  return map->values[place < map->size ? place : 0];
}

static inline Word least(Word a, Word b) { return a < b ? a : b; }
static inline Word greatest(Word a, Word b) { return a > b ? a : b; }

static inline unsigned bit_length(Word value) { return value ? 64 - (unsigned)__builtin_clzll(value) : 0; }

static inline Word inverse_of_odd(Word odd) {
  Word inverse = odd; /* Right in 3 bits; each of Newton's steps doubles that. */
  for (int step = 0; step < 5; step++) inverse *= 2 - odd * inverse;
  return inverse;
}

static inline bool is_array(Op op) { return op == ARRAY || op == TABLE || op == STORE; }

/* 0 past the end, as a LOOKUP has it. */
static inline Word cell_at(const Node *node, Word index) {
  if (index >= node->cell_count) return 0;
  return node->width <= 8 ? ((const uint8_t *)node->cells)[index] : ((const Word *)node->cells)[index];
}

/* The value of a node that reads no array, whose first operand has `inner` bits. `op` is the node's own;
   it is passed so that a caller's loop can be compiled for one operator. */
__attribute__((always_inline)) static inline Word apply(Op op, const Node *node, unsigned inner, Word a,
                                                        Word b, Word c) {
  switch (op) {
    case MAP: return map_at(node->map, a);
    case LOOKUP: return cell_at(node, a);
    case LENGTH: return bit_length(a);
    default: return operate(op, node->width, inner, node->payload, a, b, c);
  }
}
