/* The current conjuncts as a list of gates, arguments first, with what is known of each. */
#pragma once
#include "domains.h"
#include "graph.h"

/* STUCK is undecided too, and says that a larger budget would not help. */
typedef enum { UNDECIDED, SATISFIED, REFUTED, STUCK } Outcome;

typedef struct {
  Op op;
  unsigned width, inner; /* `inner` is the width of the first operand */
  int args[3];           /* gates, or NONE. A cell has its array there. */
  int domain;            /* of a pivot: where its words begin. NONE for the rest. */
  int base;              /* of a cell, read or array: the base array at the bottom. NONE for the rest. */
  int first_user;        /* where its users begin in `users`. They end where the next gate's begin. */
  const Node *node;
} Gate;

/* What a range follows from: a bit for each conjunct or run of conjuncts, and one for each decision. */
typedef struct {
  Word conjuncts, decisions;
} Reason;

typedef struct {
  Range range;
  Reason reason;
  bool is_constrained; /* Its users have narrowed it, so it may say more than its operands do. */
  bool reads_base;     /* of a read: its index is known, and no write or table hides that cell */
} State;

/* The few combinations of values that some gates can have. A sweep finds them, and `branch` tries each. */
typedef struct {
  int count, gate_count;
  int level;             /* of the sweep. The cases of a later one replace these. */
  ARRAY_OF(int) gates;   /* `gate_count` of them, and then the input of each level */
  ARRAY_OF(Word) values; /* for each case, those gates' values, and values of the inputs that give them */
  int refuted;           /* The first so many have no model. */
  Word conjuncts;        /* from which it follows that only the other cases can have a model */
} Cases;

/* A bit for each gate. */
typedef ARRAY_OF(Word) GateSet;

typedef struct {
  Graph graph;
  uint64_t number;
  int count, root_count, domain_words;
  bool is_partial; /* A conjunct was left out, so a model of the rest means little. */
  ARRAY_OF(Gate) gates;
  ARRAY_OF(int) roots, users, stack; /* A root is NONE if it was left out. */
  ARRAY_OF(int) reads;               /* every SELECT */
  int read_count;
  ARRAY_OF(int) written; /* room for `scan_cells` */

  ARRAY_OF(State) states;
  ARRAY_OF(Word) domains;
  GateSet to_derive, to_spread; /* the gates whose operands have changed, and those narrowed by their users */
  Reason reason;                /* of the current step, or of the conflict if one was found */

  ARRAY_OF(Word) values; /* under the assignment that was last tried */
  Table assignment;      /* its variables and cells, keyed like the graph's hints */

  ARRAY_OF(float) blame; /* for each gate, how often a split of it has failed */
  int attempts;          /* of `branch` */
  uint64_t sweep_work;   /* A sweep has estimated that it needs at least this much. */
  Cases cases;
  Word random;
  uint64_t work;      /* in units of about a nanosecond */
  int rivals[2];      /* Solvers answer on these descriptors, or NONE, and a search then stops. */
  uint64_t next_poll; /* in work */
} Problem;

/* Lists the gates, each with the range that it has in every query. False if there is no memory for it. */
bool problem_load(Problem *problem, const int *conjuncts, int count);
void problem_free(Problem *problem);

/* Whether the work is past `limit`. If a rival has answered, the limit is lowered so that it is. */
bool is_spent(Problem *problem, uint64_t *limit);

/* The bit of `Reason.conjuncts` for that conjunct. The newest have one each. */
Word conjunct_bit(const Problem *problem, int conjunct);

/* Each of these adds to what is known of a gate, for the problem's `reason`, and queues its neighbours.
   They are false if no value is left. `derive` is for what follows from the gate's operands. */
bool narrow(Problem *problem, int gate, Range more);
bool derive(Problem *problem, int gate, Range more);
void note_change(Problem *problem, int gate);

static inline Range range_of(const Problem *p, int gate) { return p->states.at[gate].range; }

static inline Word *domain_of(const Problem *p, int gate) {
  assert(p->gates.at[gate].domain != NONE);
  return p->domains.at + p->gates.at[gate].domain;
}

static inline void add_reason(Reason *reason, Reason more) {
  reason->conjuncts |= more.conjuncts;
  reason->decisions |= more.decisions;
}

/* Returns a gate's range, and adds its reason to that of the current step. */
static inline Range rely_on(Problem *p, int gate) {
  add_reason(&p->reason, p->states.at[gate].reason);
  return range_of(p, gate);
}

static inline size_t set_words(const Problem *p) { return (size_t)p->count / 64 + 1; }
static inline void set_add(GateSet set, int gate) { set.at[gate / 64] |= (Word)1 << (gate % 64); }
static inline bool set_has(GateSet set, int gate) { return (set.at[gate / 64] >> (gate % 64)) & 1; }

static inline void set_add_users(const Problem *p, GateSet set, int gate) {
  for (int at = p->gates.at[gate].first_user; at < p->gates.at[gate + 1].first_user; at++)
    set_add(set, p->users.at[at]);
}

/* Takes out the first gate in or after word `*word`, or returns NONE. */
static inline int set_take_first(const Problem *p, GateSet set, size_t *word) {
  while (!set.at[*word])
    if (++*word == set_words(p)) return NONE;
  int gate = (int)(64 * *word) + __builtin_ctzll(set.at[*word]);
  set.at[*word] &= set.at[*word] - 1;
  return gate;
}
