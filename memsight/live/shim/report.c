#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "settings.h"

enum { SLOWEST = 5 };

typedef struct {
  uint64_t time, index, status;
} Slow;

/* memsight/live/summary.py reads this layout. */
static struct {
  uint64_t queries, time, resends, by_status[TIMEOUT + 1];
  Slow slowest[SLOWEST];
} *report;

void report_open(void) {
  if (report) return;
  int file = settings.report ? open(settings.report, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
  bool usable = file >= 0 && !posix_fallocate(file, 0, sizeof *report);
  report = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | (usable ? 0 : MAP_ANONYMOUS),
                usable ? file : -1, 0);
  if (report == MAP_FAILED) stop("cannot map the counters: %s", strerror(errno));
  if (file >= 0) close(file);
}

uint64_t report_next_query(void) { return report->queries++; }

void report_answer(uint64_t index, Reply reply, uint64_t time) {
  report->time += time;
  report->resends += reply.resends;
  report->by_status[reply.status]++;
  Slow entry = {time, index, reply.status};
  for (int at = 0; at < SLOWEST; at++)
    if (entry.time > report->slowest[at].time) {
      Slow displaced = report->slowest[at];
      report->slowest[at] = entry;
      entry = displaced;
    }
}
