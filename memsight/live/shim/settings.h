/* What the launcher passes in the environment. It is gone from there before KLEE's `main` runs. */
#pragma once
#include "support.h"

typedef struct {
  const char *front_end; /* "stp" or "z3" */
  const char *socket;    /* a path, or @ and an abstract name */
  char *thresholds;      /* for direct/local.c, or NULL if every query goes to the server */
  char *kernel_methods;  /* those that it may use, with spaces between */
  bool doubts_kernel;    /* whether the server decides each of its `unsat`s again, and verifies that */
  int launcher;          /* its process id, or 0 */
  const char *hunt_seeds; /* a file for direct/hunt.c, or NULL */
  int report;            /* a descriptor of the file for the counters, or 0 */
  int log_spool;         /* a descriptor of the file for the recorder, or 0 */
  int verifying_spool;   /* the same for --verify-background */
  uint64_t patience;     /* how long to wait for a server that is away */
  uint64_t max_time;     /* KLEE's --max-time, or 0 */
  uint64_t grace;        /* the time that a query gets once KLEE is to halt */
  uint64_t long_query;   /* the age at which a query is first announced */
  bool limit_is_mark;    /* whether --max-solver-time is the launcher's, and not meant to run out */
  bool plain_fork;       /* whether KLEE really forks for each query to STP */
  bool replaces_chain;   /* whether to try direct/chain.c */
  bool has_seeds;        /* whether KLEE was given any */
  bool rewrites_equalities; /* KLEE's --rewrite-equalities */
  bool checks_rewriting;    /* whether direct/manager.c compares every call with KLEE's own code */
} Settings;

extern Settings settings;

void read_settings(void);
