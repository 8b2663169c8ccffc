/* The order in which a sweep takes the inputs, and when it needs each gate. */
#pragma once
#include "problem.h"

typedef struct {
  bool is_needed;
  bool is_checked; /* Its range says more than its operands' do, so it filters the tuples. */
  bool is_free;    /* It is taken as an input, whatever its operands are. */
  int level;       /* The sweep has its value once it has taken this many inputs, less one. */
  int last_user;   /* the position in `order` of the last gate that needs it */
  int last_level;  /* and that gate's level */
} Use;

typedef struct {
  Use *uses;   /* for each gate */
  int *order;  /* the gates that are needed, by level, arguments first */
  int *starts; /* where each level begins in `order`, and then where the last ends. Its input is first. */
  int level_count;
} Plan;

/* `uses` has `is_free` set, and `order` and `starts` have room for a number for each gate, and two more. */
void plan_levels(const Problem *problem, Plan *plan);

/* Whether a gate's users can take its value from its range. */
static inline bool is_constant(const Problem *problem, int gate) {
  return !is_array(problem->gates.at[gate].op) && is_fixed(range_of(problem, gate));
}

/* Whether it is a map of an input, and so is worked out together with that. */
static inline bool maps_input(const Problem *problem, const Plan *plan, int gate) {
  const Gate *map = &problem->gates.at[gate];
  return map->op == MAP && plan->uses[map->args[0]].is_free;
}
