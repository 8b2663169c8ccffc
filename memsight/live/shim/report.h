/* What the launcher learns of the run. It is in a mapped file, so it outlives any death. */
#pragma once
#include <limits.h>

#include "protocol.h"
#include "support.h"

enum { SLOWEST = 5, MOST_COUNTS = 48 };
enum { REWRITER_KLEES, REWRITER_OURS, REWRITER_GAVE_UP };

typedef struct {
  uint64_t time, index, status, may_fail;
} TimedQuery;

typedef struct {
  char name[COUNT_NAME_SIZE];
  uint64_t value;
} Count;

/* memsight/live/report.py reads this layout. Times are in nanoseconds. */
typedef struct {
  uint64_t attached;   /* whether KLEE has made its solver */
  uint64_t started_at; /* when KLEE began to run the program, or 0 */
  uint64_t queries, time, resends;
  uint64_t recording_time; /* spent on the spool */
  uint64_t log_ended;      /* set at a failure to record, so that no more is spooled */
  uint64_t verifying_ended; /* the same for --verify-background */
  uint64_t confirmed, disputed, unfinished; /* the findings of --verify-background, which writes them */
  uint64_t verifying_time; /* the part of `time` in which KLEE waited for --verify */
  uint64_t running_since;  /* of the newest query, or 0 once it is answered */
  uint64_t may_fail;       /* whether KLEE can do without the newest query's answer */
  volatile uint64_t interrupted_at;
  uint64_t by_status[STATUSES];
  TimedQuery cut_off;             /* the first query that was cut off */
  uint64_t errors_before_cut_off; /* the .err files that KLEE had written by then */
  uint64_t failed_time;           /* of the queries that the server never answered */
  uint64_t is_above_chain;        /* whether direct/chain.c takes KLEE's queries */
  uint64_t chain_queries, chain_time; /* how many it took, and its time apart from the server's */
  uint64_t kernel_queries, kernel_time; /* the part of `queries` and `time` that direct/local.c settled */
  uint64_t rewriter;                  /* of KLEE's constraints */
  uint64_t rewritings, rewritings_compared, rewriting_time; /* the calls that direct/manager.c has had */
  TimedQuery slowest[SLOWEST];
  Count counts[MOST_COUNTS]; /* the server's */
  char output_folder[PATH_MAX];
} Report;

extern Report *report;

void report_open(void);
void report_output_folder(const char *path);
uint64_t report_files(const char *suffix); /* how many files in the output folder end so */
uint64_t report_query(uint64_t start); /* its index, from 0 */
void report_answer(uint64_t index, Status status, unsigned resends, uint64_t time);
void report_counts(const unsigned char *entries, size_t size); /* the body of a COUNTS notice */
