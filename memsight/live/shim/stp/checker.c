/* STP's functions that ask and answer. */
#include <unistd.h>

#include "../link.h"
#include "../model.h"
#include "../run.h"
#include "cvc.h"
#include "forking.h"
#include "handover.h"
#include "stp.h"

/* What vc_query returns. In a child it becomes the exit status, and only there can it tell of a failure. */
enum { INVALID = 0, VALID = 1, TIMED_OUT = 52 };

static Nodes constraints;
static bool pushed;

VC vc_createValidityChecker(void) {
  run_start();
  return &constraints;
}

void vc_Destroy(UNUSED_VC) { link_abandon(); }

void vc_push(UNUSED_VC) {
  if (pushed) stop("KLEE nested its queries, which the shim does not expect");
  pushed = true;
  run_prepare();
  handover_begin();
  expect_fork(true);
}

void vc_pop(UNUSED_VC) {
  expect_fork(false);
  handover_end(&constraints);
  nodes_release(&constraints);
  pushed = false;
}

void vc_assertFormula(UNUSED_VC, Expr formula) {
  if (!pushed) stop("KLEE asserted a formula outside a query, which the shim does not expect");
  nodes_add(&constraints, node_retain(formula));
}

int vc_query(UNUSED_VC, Expr goal) {
  bool emulated = in_emulated_child(), forked = !emulated && in_forked_child();
  /* KLEE's child has set an alarm for --max-solver-time, which we enforce in its place. */
  unsigned seconds = emulated ? emulated_alarm(0) : forked ? alarm(0) : 0;
  uint64_t limit = seconds ? seconds * SECOND : NEVER;
  Query query = {&constraints, goal};
  if (forked) handover_child_starts(run_needs_answer(query, limit));
  Status status = run_query(query, limit).status;
  if (forked) handover_child_ends(goal);
  return status == SAT ? INVALID : status == UNSAT ? VALID : TIMED_OUT;
}

Expr vc_getCounterExample(UNUSED_VC, Expr read) { return model_value(read); }

void vc_printQueryStateToBuffer(UNUSED_VC, Expr goal, char **text, unsigned long *size, int simplify) {
  (void)simplify;
  Buffer printed = cvc_print((Query){&constraints, goal});
  buffer_text(&printed);
  *text = (char *)printed.data;
  *size = printed.size + 1;
}
