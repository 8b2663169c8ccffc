#include "spool.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "report.h"
#include "settings.h"

static int file = -1;
static struct rlimit size_limit;

void spool_open(void) {
  if (!settings.spool) return;
  getrlimit(RLIMIT_FSIZE, &size_limit);
  file = hide_descriptor(settings.spool);
}

void spool_close(void) {
  if (file >= 0) close(file);
  file = -1;
}

/* NULL, or what went wrong. */
static const char *write_entry(SpoolEntry entry, void *request) {
  size_t size = sizeof entry + entry.size;
  /* Passing this limit would kill KLEE with SIGXFSZ. */
  if (size_limit.rlim_cur != RLIM_INFINITY && (rlim_t)lseek(file, 0, SEEK_CUR) + size > size_limit.rlim_cur)
    return "it would pass `ulimit -f`";
  ssize_t count = writev(file, (struct iovec[]){{&entry, sizeof entry}, {request, entry.size}}, 2);
  if (count < 0) return strerror(errno);
  return (size_t)count < size ? "the folder for temporary files is full" : NULL;
}

static void append(SpoolEntry entry, void *request) {
  if (file < 0 || report->log_ended) return;
  uint64_t start = now();
  const char *problem = write_entry(entry, request);
  report->recording_time += now() - start;
  if (!problem) return;
  warning("the log is cut short: %s; the run goes on", problem);
  report->log_ended = true; /* A really forked child must stop its parent too. */
}

void spool_request(uint64_t index, const Buffer *request) {
  append((SpoolEntry){.index = index, .size = request->size}, request->data);
}

void spool_result(uint64_t index, Status status, uint64_t time) {
  append((SpoolEntry){.index = index, .status = status, .time = time}, NULL);
}
