/* STP's functions that ask and answer. */
#include <inttypes.h>
#include <unistd.h>

#include "cvc.h"
#include "forking.h"
#include "handover.h"
#include "link.h"
#include "model.h"
#include "record.h"
#include "report.h"
#include "stp.h"

/* What vc_query returns. In a child it becomes the exit status, and only there can it tell of a failure. */
enum { INVALID = 0, VALID = 1, TIMED_OUT = 52 };

static Nodes constraints;
static bool pushed;

VC vc_createValidityChecker(void) {
  report_open();
  record_open();
  return &constraints;
}

void vc_Destroy(UNUSED_VC) { link_abandon(); }

void vc_push(UNUSED_VC) {
  if (pushed) stop("KLEE nested its queries, which the shim does not expect");
  pushed = true;
  handover_begin();
  wire_tidy();
  link_open(); /* Here, because a connection that a forked child makes dies with it. */
  expect_fork(true);
}

void vc_pop(UNUSED_VC) {
  expect_fork(false);
  handover_end(&constraints);
  while (constraints.count) node_release(constraints.items[--constraints.count]);
  pushed = false;
}

void vc_assertFormula(UNUSED_VC, Expr formula) {
  if (!pushed) stop("KLEE asserted a formula outside a query, which the shim does not expect");
  nodes_add(&constraints, node_retain(formula));
}

static int conclude(uint64_t index, Reply reply, bool may_fail) {
  if (reply.status == UNSAT) return VALID;
  if (reply.status == SAT) {
    model_set(reply.body, reply.size);
    return INVALID;
  }
  const char *reason = (const char *)reply.body;
  if (!may_fail)
    stop("query %" PRIu64
         " has no answer (%s). With --use-forked-solver=false KLEE cannot be told so, and it "
         "stops; without that option only the path would end",
         index, reason);
  if (reply.status != TIMEOUT)
    warning("query %" PRIu64 " has no answer (%s); KLEE takes it as a timeout", index, reason);
  return TIMED_OUT;
}

int vc_query(UNUSED_VC, Expr goal) {
  bool forked = in_forked_child(), may_fail = forked || in_emulated_child();
  unsigned seconds = may_fail ? alarm(0) : 0; /* KLEE's --max-solver-time, which we enforce instead. */
  Query query = {&constraints, goal};
  if (forked) handover_child_starts();
  uint64_t index = report_next_query();
  record_query(index, query);
  uint64_t start = now();
  Reply reply = ask(REQUEST_SOLVE, query, seconds ? seconds * SECOND : NEVER);
  uint64_t time = now() - start;
  report_answer(index, reply, time);
  record_answer(reply, time);
  if (forked) handover_child_ends(goal);
  return conclude(index, reply, may_fail);
}

Expr vc_getCounterExample(UNUSED_VC, Expr read) {
  if (read->op != OP_READ || read->args[0]->op != OP_ARRAY || read->args[1]->op != OP_CONST)
    stop("KLEE asked for the value of something other than an array's cell");
  return node_constant(8, model_read(read->args[0], (uint32_t)read->args[1]->value));
}

void vc_printQueryStateToBuffer(UNUSED_VC, Expr goal, char **text, unsigned long *size, int simplify) {
  (void)simplify;
  Buffer printed = cvc_print((Query){&constraints, goal});
  buffer_text(&printed);
  *text = (char *)printed.data;
  *size = printed.size + 1;
}
