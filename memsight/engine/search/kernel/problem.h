/* The conjuncts in hand as a list of gates, arguments first, with what is known of each. */
#pragma once
#include "facts.h"

typedef enum { UNDECIDED, SATISFIED, REFUTED } Outcome;

typedef struct {
  Op op;
  unsigned width, inner; /* `inner` is the width of the first operand */
  int args[3];           /* gates, or NONE */
  int domain;            /* of an input of at most 8 bits; NONE for the rest */
  Node *node;
} Gate;

/* The values that a byte may still take, a bit for each. */
typedef struct {
  Word bits[BYTE_VALUES / 64];
} Domain;

/* A cell of a base array, or a variable, in a model. */
typedef struct {
  Node *array; /* NULL for a variable */
  Word index, value;
  Node *reader; /* the input or read that first needed it */
} Entry;

typedef struct {
  uint64_t number;
  int count, root_count, domain_count, input_count, entry_count;
  bool is_partial; /* A conjunct was left out, so a model of the rest means nothing. */
  Node *nodes;     /* the graph's */
  Gate *gates;
  int *roots, *inputs;
  Facts *facts;
  Domain *domains;
  Word *values; /* under the assignment that was last tried */
  Entry *entries;
  uint32_t *changed, clock; /* for each gate, when its facts last changed */
  uint64_t work;            /* in units of about a nanosecond */
  int *stack;
  struct {
    size_t gates, roots, inputs, facts, domains, values, entries, changed, stack;
  } room;
} Problem;

/* False if it has too many gates to be worth a try. */
bool problem_load(Problem *problem, Graph *graph, const int *conjuncts, int count);
void problem_free(Problem *problem);

/* Evaluates every gate, with each input at its hint or, if its facts rule that out, close to it. Returns
   the last conjunct that is false, or NONE: then `entries` is a model. */
int problem_try(Problem *problem);

/* About how many Boolean gates a solver would make of it. */
uint64_t problem_weight(const Problem *problem);

static inline bool domain_has(const Domain *domain, Word value) {
  return (domain->bits[value / 64] >> (value % 64)) & 1;
}
static inline void domain_remove(Domain *domain, Word value) {
  domain->bits[value / 64] &= ~((Word)1 << (value % 64));
}

/* Fills `values` in ascending order, and returns how many there are. */
static inline int domain_members(const Domain *domain, uint8_t values[BYTE_VALUES]) {
  int count = 0;
  for (int at = 0; at < BYTE_VALUES / 64; at++)
    for (Word bits = domain->bits[at]; bits; bits &= bits - 1)
      values[count++] = (uint8_t)(64 * at + __builtin_ctzll(bits));
  return count;
}
