/* Z3's functions that ask and answer. KLEE has one set of parameters, and one solver and model at a time. */
#include <limits.h>
#include <string.h>

#include "../evaluate.h"
#include "../link.h"
#include "../run.h"
#include "z3.h"

enum { Z3_L_FALSE = -1, Z3_L_UNDEF = 0, Z3_L_TRUE = 1 };

static Nodes assertions;
static unsigned solver_references;
static uint64_t limit = NEVER;
static Status newest_status;

Context Z3_mk_context_rc(UNUSED(Config config)) {
  run_start();
  return &assertions;
}

void Z3_del_context(UNUSED_CONTEXT) { link_abandon(); }

void Z3_set_error_handler(UNUSED_CONTEXT, UNUSED(ErrorHandler handler)) {}
void Z3_set_ast_print_mode(UNUSED_CONTEXT, UNUSED(int mode)) {}

Params Z3_mk_params(UNUSED_CONTEXT) { return &limit; }
void Z3_params_inc_ref(UNUSED_CONTEXT, UNUSED(Params params)) {}
void Z3_params_dec_ref(UNUSED_CONTEXT, UNUSED(Params params)) {}
void Z3_solver_set_params(UNUSED_CONTEXT, UNUSED(Solver solver), UNUSED(Params params)) {}

void Z3_params_set_uint(UNUSED_CONTEXT, UNUSED(Params params), Symbol name, unsigned value) {
  if (!strcmp(name, "timeout")) limit = value && value != UINT_MAX ? value * MILLISECOND : NEVER;
}

Solver Z3_mk_solver(UNUSED_CONTEXT) {
  if (solver_references) stop("KLEE nested its queries, which the shim does not expect");
  run_prepare();
  return &assertions;
}

void Z3_solver_inc_ref(UNUSED_CONTEXT, UNUSED(Solver solver)) { solver_references++; }

void Z3_solver_dec_ref(UNUSED_CONTEXT, UNUSED(Solver solver)) {
  if (!--solver_references) nodes_release(&assertions);
}

void Z3_solver_assert(UNUSED_CONTEXT, UNUSED(Solver solver), Ast formula) {
  if (!z3_is_cell_fact(formula)) nodes_add(&assertions, node_retain(formula));
}

/* KLEE asserts the constraints and then the negation of its goal. Valid until the next call. */
static Query current_query(void) {
  static Nodes constraints;
  constraints = assertions;
  if (!constraints.count || constraints.items[constraints.count - 1]->op != OP_NOT)
    stop("KLEE's query does not end in a negation, which the shim does not expect");
  return (Query){&constraints, constraints.items[--constraints.count]->args[0]};
}

int Z3_solver_check(UNUSED_CONTEXT, UNUSED(Solver solver)) {
  newest_status = run_query(current_query(), limit).status;
  return newest_status == SAT ? Z3_L_TRUE : newest_status == UNSAT ? Z3_L_FALSE : Z3_L_UNDEF;
}

/* KLEE aborts at any reason that it does not know. */
Text Z3_solver_get_reason_unknown(UNUSED_CONTEXT, UNUSED(Solver solver)) {
  return newest_status == TIMEOUT ? "timeout" : newest_status == CUT_OFF ? "canceled" : "unknown";
}

Model Z3_solver_get_model(UNUSED_CONTEXT, Solver solver) { return newest_status == SAT ? solver : NULL; }
void Z3_model_inc_ref(UNUSED_CONTEXT, UNUSED(Model model)) {}
void Z3_model_dec_ref(UNUSED_CONTEXT, UNUSED(Model model)) {}

/* KLEE asks only for cells, but Symbiotic's KLEE also asks for the index of each read. */
int Z3_model_eval(UNUSED_CONTEXT, UNUSED(Model model), Ast a, UNUSED(bool complete), Ast *value) {
  if (a->is_wide || a->width > 64) stop("KLEE asked for the value of a wider term than the shim expects");
  *value = z3_result(node_constant(a->width, (uint64_t)value_of(a)));
  return true;
}
