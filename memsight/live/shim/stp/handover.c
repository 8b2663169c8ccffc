#include "handover.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../link.h"
#include "../run.h"

static struct {
  enum { UNTOUCHED, SPOILED, IN_STEP } connection; /* what the child has done to it */
  Node *goal;
  size_t sent;
  bool owes_answer;
} *shared;

static uint64_t inherited;

void handover_begin(void) {
  static pid_t owner; /* If the program under test forks KLEE, each needs a page of its own. */
  if (owner != getpid())
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  owner = getpid();
  if (shared == MAP_FAILED) stop("cannot map a shared page: %s", strerror(errno));
  shared->connection = UNTOUCHED;
}

void handover_child_starts(bool needs_answer) {
  signal(SIGINT, SIG_IGN); /* KLEE's handler may exit with 1, which here means "unsatisfiable". */
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  inherited = link_generation();
  shared->connection = SPOILED; /* It may die in the middle of a message. */
  shared->owes_answer = needs_answer;
}

void handover_child_ends(Node *goal) {
  shared->owes_answer = false;
  if (link_generation() != inherited) return;
  shared->goal = goal;
  shared->sent = wire_sent();
  shared->connection = IN_STEP;
}

void handover_end(const Nodes *constraints) {
  if (shared->connection == UNTOUCHED) return;
  /* KLEE has stopped by itself, unless it was told to ignore the solver's failures. */
  if (shared->owes_answer) run_give_up("KLEE's child for it has ended");
  /* The same walk gives the nodes the numbers that they got in the child. */
  for (Reader reader = 0; reader < READERS && shared->connection == IN_STEP; reader++)
    wire_request((Query){constraints, shared->goal}, REQUEST_SOLVE, reader);
  if (shared->connection == SPOILED || shared->sent != wire_sent()) link_close();
  shared->connection = UNTOUCHED;
}
