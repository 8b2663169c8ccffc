/* Values for the inputs, and what the gates then are. */
#pragma once
#include "problem.h"

/* An input is a variable, or a cell of a base array. Its key has that node's number, and the index. */
typedef struct {
  Word words[2];
} Key;

static inline Key key_of(const Problem *p, int holder, Word index) {
  return (Key){{(Word)(p->gates.at[holder].node - p->graph.nodes.at), index}};
}

static inline Key input_key(const Problem *p, int input) {
  const Gate *gate = &p->gates.at[input];
  return key_of(p, gate->base == NONE ? input : gate->base, gate->node->payload);
}

/* The write, table or base array that gives a read its value now. */
int source_of(Problem *problem, int read);

/* A gate's value, from its operands' and the assignment. An input that has none yet gets its hint or, if the
   gate's range rules that out, a value close to it. */
Word evaluate(Problem *problem, int gate);

/* The newest conjunct that is false, or NONE. */
int last_broken(const Problem *problem);

/* Starts a new assignment and evaluates every gate. Returns `last_broken`. */
int try_hints(Problem *problem);

/* `value` if the gate may have it, or else one nearby that it may have. */
Word nearest_value(const Problem *problem, int gate, Word value);

/* Later searches try this value first, or all those of the assignment. */
void hint(Graph *graph, Key key, Word value);
void hint_assignment(Problem *problem);
