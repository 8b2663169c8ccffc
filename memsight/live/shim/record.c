#include "record.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "settings.h"

static int file = -1;
static Buffer entry;

static void give_up(void) {
  warning("cannot write %s: %s; the run goes on", settings.record, strerror(errno));
  if (file >= 0) close(file);
  file = -1;
}

static void flush(void) {
  for (size_t done = 0; done < entry.size && file >= 0;) {
    ssize_t count = write(file, entry.data + done, entry.size - done);
    if (count >= 0) done += (size_t)count;
    else if (errno != EINTR) give_up();
  }
  entry.size = 0;
}

void record_open(void) {
  if (!settings.record || file >= 0) return;
  file = hide_descriptor(open(settings.record, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (file < 0) give_up();
}

void record_query(uint64_t index, Query query) {
  if (file < 0) return;
  Reply reply = ask(REQUEST_PRINT, query, NEVER);
  buffer_print(&entry, "# Query %" PRIu64 " -- Type: InitialValues\n", index);
  if (reply.status == TEXT) buffer_add(&entry, reply.body, reply.size);
  else warning("query %" PRIu64 " is missing from the log: %s", index, (const char *)reply.body);
  flush();
}

void record_answer(Reply reply, uint64_t time) {
  if (file < 0) return;
  bool answered = reply.status == SAT || reply.status == UNSAT;
  buffer_print(&entry, "#   %s -- Elapsed: %es\n", answered ? "OK" : "FAIL", (double)time / (double)SECOND);
  if (answered) buffer_print(&entry, "#   Solvable: %s\n\n", reply.status == SAT ? "true" : "false");
  else
    buffer_print(&entry, "#   Failure reason: %s\n\n",
                 reply.status == TIMEOUT ? "SOLVER TIMEOUT" : "OPERATION FAILED");
  flush();
}
