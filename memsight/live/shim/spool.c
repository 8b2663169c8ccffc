#include "spool.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "report.h"
#include "settings.h"

typedef struct {
  int file;        /* or 0 */
  uint64_t *ended; /* in the report, since a really forked child must stop its parent too */
  const char *purpose;
} Spool;

static Spool spools[2];
static struct rlimit size_limit;

void spool_open(void) {
  getrlimit(RLIMIT_FSIZE, &size_limit);
  spools[0] = (Spool){settings.log_spool, &report->log_ended, "the log"};
  spools[1] = (Spool){settings.verifying_spool, &report->verifying_ended, "verifying"};
  for (Spool *spool = spools; spool < spools + COUNT(spools); spool++)
    if (spool->file) spool->file = hide_descriptor(spool->file);
}

void spool_close(void) {
  for (Spool *spool = spools; spool < spools + COUNT(spools); spool++) {
    if (spool->file) close(spool->file);
    spool->file = 0;
  }
}

/* NULL, or what went wrong. */
static const char *write_entry(int file, SpoolEntry entry, const void *body) {
  size_t size = sizeof entry + entry.size;
  /* Passing this limit would kill KLEE with SIGXFSZ. */
  if (size_limit.rlim_cur != RLIM_INFINITY && (rlim_t)lseek(file, 0, SEEK_CUR) + size > size_limit.rlim_cur)
    return "it would pass `ulimit -f`";
  ssize_t count = writev(file, (struct iovec[]){{&entry, sizeof entry}, {(void *)body, entry.size}}, 2);
  if (count < 0) return strerror(errno);
  return (size_t)count < size ? "the folder for temporary files is full" : NULL;
}

static void append(SpoolEntry entry, const void *body) {
  for (Spool *spool = spools; spool < spools + COUNT(spools); spool++) {
    if (!spool->file || *spool->ended) continue;
    uint64_t start = now();
    const char *problem = write_entry(spool->file, entry, body);
    if (spool == spools) report->recording_time += now() - start;
    if (!problem) continue;
    warning("%s is cut short: %s; the run goes on", spool->purpose, problem);
    *spool->ended = true;
  }
}

bool spool_is_open(void) { return spools[0].file || spools[1].file; }

void spool_request(uint64_t index, Query query) {
  if (!spool_is_open()) return;
  const Buffer *request = wire_request(query, REQUEST_SOLVE, TO_SPOOL);
  append((SpoolEntry){.index = index, .size = request->size}, request->data);
}

void spool_result(uint64_t index, Reply reply, uint64_t time) {
  size_t size = reply.status == UNSAT ? reply.size : 0;
  append((SpoolEntry){.index = index, .is_result = true, .status = reply.status, .time = time, .size = size},
         reply.body);
}
