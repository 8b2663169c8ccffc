#include "run.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "link.h"
#include "model.h"
#include "redirect.h"
#include "report.h"
#include "settings.h"
#include "spool.h"
#include "watch.h"

typedef enum { NEEDED, MAY_FAIL, PROBE } Urgency;

static const uint64_t PROBE_LIMIT = SECOND;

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

static pid_t launched; /* the process that the launcher started */

/* SIGKILL is the one signal that the launcher cannot pass on. The parent may have died before this call. */
static void die_with_parent(void) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pid_t parent = getpid() == launched ? settings.launcher : launched;
  if (settings.launcher && !report->attached && getppid() != parent) raise(SIGKILL);
}

void run_attach(void) {
  static const Redirect NOTED[] = {REDIRECT(mkdir, noted_mkdir), REDIRECT(srandom, noted_srandom)};
  report_open();
  spool_open();
  redirect(NOTED, COUNT(NOTED));
  launched = getpid();
  die_with_parent();
}

void run_start(void) {
  claim_process();
  die_with_parent(); /* Again, since under --watchdog this is a child of the process that we started. */
  report->attached = true;
  watch_interrupts();
  if (!settings.thresholds) link_open_early(); /* With the kernel here, the run may need no server. */
}

static void tidy(void) {
  if (claim_process()) { /* The program under test has forked KLEE, and both go on. */
    link_abandon();
    spool_close();
  }
  wire_tidy();
}

void run_prepare(void) {
  tidy();
  link_open(); /* Here, because a connection that a forked child makes dies with it. */
}

/* KLEE sets its time limit around the queries whose failure it looks at: a branch, a memory access, and
   whether a value is unique. At any other (a switch, klee_assume, free, a call through a pointer) it asserts
   or reads the failure as an answer, and so it does with an unforked STP, where it never has a limit. That
   is why the launcher gives it a limit if the user has not.

   A constant goal asks for any model of the path. Even under the limit, KLEE then asserts (when it picks an
   address after a failure) or loses the path's test. */
bool run_needs_answer(Query query, uint64_t limit) { return limit == NEVER || query.goal->op == OP_CONST; }

void run_stop(const char *reason) {
  stop("%s, so it stops; the tests written so far (%" PRIu64 ") are kept", reason, report_files(".ktest"));
}

void run_give_up(const char *reason) {
  static Buffer text;
  buffer_print(&text, "query %" PRIu64 " has no answer (%s), and KLEE cannot do without one", report->queries - 1, reason);
  run_stop(buffer_text(&text));
}

static void explain_failure(uint64_t index, Reply reply) {
  if (reply.status == CUT_OFF)
    warning("query %" PRIu64 " is cut off, so that KLEE can halt; KLEE will call that a timeout", index);
  else if (reply.status != TIMEOUT)
    warning("query %" PRIu64 " has no answer (%s); KLEE ends that path", index, (const char *)reply.body);
}

static void take_model(Reply reply) {
  model_clear();
  for (const unsigned char *cell = reply.body; cell < reply.body + reply.size; cell += CELL_SIZE)
    model_put((Cell){wire_node(get_word(cell)), get_word(cell + 4), cell[CELL_SIZE - 1]});
}

/* Answers, counts and records a query. */
static Reply answer(Query query, uint64_t limit, Urgency urgency) {
  uint64_t start = now(), index = report_query(start), verifying_before = report->verifying_time;
  report->may_fail = urgency != NEEDED;
  if (urgency != PROBE) watch_query(index, start, urgency == NEEDED); /* A probe is too short to need cutting off. */
  Reply reply = urgency == NEEDED ? ask_without_timeout(index, query) : ask(index, query, limit);
  watch_query_ended();
  uint64_t verifying = report->verifying_time - verifying_before, time = now() - start - verifying;
  report->time += verifying; /* It counts for the run, but does not make this query a slow one. */
  report_answer(index, reply.status, reply.resends, time);
  spool_result(index, reply, time);
  if (reply.status == SAT) take_model(reply);
  if (reply.status == SAT || reply.status == UNSAT) return reply;
  if (urgency == NEEDED) run_give_up((const char *)reply.body);
  if (urgency == MAY_FAIL) explain_failure(index, reply);
  return reply;
}

Reply run_query(Query query, uint64_t limit) {
  return answer(query, settings.limit_is_mark ? NEVER : limit, run_needs_answer(query, limit) ? NEEDED : MAY_FAIL);
}

Reply run_attempt(Query query, uint64_t limit) { return answer(query, limit, PROBE); }
Reply run_probe(Query query) { return run_attempt(query, PROBE_LIMIT); }

Reply run_answered_here(Query query, Reply reply, uint64_t start) {
  uint64_t time = now() - start, index = report_query(start);
  report->may_fail = false;
  report->kernel_queries++;
  report->kernel_time += time;
  report_answer(index, reply.status, 0, time);
  if (!spool_is_open()) return reply;
  tidy();
  spool_request(index, query);
  spool_result(index, reply, time);
  return reply;
}
