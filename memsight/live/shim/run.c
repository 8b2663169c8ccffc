#include "run.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "link.h"
#include "model.h"
#include "redirect.h"
#include "report.h"
#include "settings.h"
#include "spool.h"
#include "watch.h"

/* The first folder that KLEE makes is its output folder. */
static int noted_mkdir(const char *path, mode_t mode) {
  int failed = mkdirat(AT_FDCWD, path, mode);
  if (!failed) report_output_folder(path);
  return failed;
}

/* KLEE seeds this generator just before it starts the clock of --max-time. */
static void noted_srandom(unsigned seed) {
  report->started_at = now();
  REAL(srandom)(seed);
}

/* SIGKILL is the one signal that the launcher cannot pass on. */
static void die_with_parent(void) { prctl(PR_SET_PDEATHSIG, SIGKILL); }

void run_attach(void) {
  static const Redirect NOTED[] = {REDIRECT(mkdir, noted_mkdir), REDIRECT(srandom, noted_srandom)};
  report_open();
  spool_open();
  redirect(NOTED, COUNT(NOTED));
  die_with_parent();
}

void run_start(void) {
  claim_process();
  die_with_parent(); /* Again, since under --watchdog this is a child of the process that we started. */
  report->attached = true;
  watch_interrupts();
  link_open_early();
}

bool run_prepare(void) {
  bool forked_off = claim_process(); /* The program under test has forked KLEE, and both go on. */
  if (forked_off) {
    link_abandon();
    spool_close();
  }
  wire_tidy();
  link_open(); /* Here, because a connection that a forked child makes dies with it. */
  return forked_off;
}

static void explain_failure(uint64_t index, Reply reply, bool may_fail) {
  const char *reason = (const char *)reply.body;
  if (!may_fail)
    stop("query %" PRIu64
         " has no answer (%s). With --use-forked-solver=false KLEE cannot be told so, and it "
         "stops; without that option only the path would end",
         index, reason);
  if (reply.status == CUT_OFF) warning("query %" PRIu64 " is cut off, so that KLEE can halt", index);
  else if (reply.status != TIMEOUT)
    warning("query %" PRIu64 " has no answer (%s); KLEE ends that path", index, reason);
}

static Dispensability dispensability(Query query, uint64_t limit) {
  if (query.goal->op == OP_CONST) return NEEDED_FOR_TEST;
  /* KLEE sets its limit only on the queries whose failure it handles. At any other it would crash. That is
     why the launcher gives it a limit if the user has not. */
  return limit == NEVER ? NEEDED_TO_GO_ON : DISPENSABLE;
}

Status run_query(Query query, uint64_t limit, bool may_fail) {
  uint64_t start = now(), index = report_query(start);
  watch_query(index, start, dispensability(query, limit));
  Reply reply = ask(index, query, settings.limit_is_mark ? NEVER : limit);
  watch_rest();
  uint64_t time = now() - start;
  report_answer(index, reply.status, reply.resends, time);
  spool_result(index, reply.status, time);
  if (reply.status == SAT) model_set(reply.body, reply.size);
  else if (reply.status != UNSAT) explain_failure(index, reply, may_fail);
  return reply.status;
}
