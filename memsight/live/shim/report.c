#include "report.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "buffer.h"
#include "settings.h"

Report *report;

void report_open(void) {
  int file = settings.report ? settings.report : -1;
  int kind = MAP_SHARED | (file < 0 ? MAP_ANONYMOUS : 0);
  report = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, kind, file, 0);
  if (report == MAP_FAILED) stop("cannot map the counters: %s", strerror(errno));
  if (file >= 0) close(file);
}

void report_output_folder(const char *path) {
  char whole[PATH_MAX];
  if (report->attached || *report->output_folder || !realpath(path, whole)) return;
  /* The first byte goes last, or the launcher might take half of the path for all of it. */
  strcpy(report->output_folder + 1, whole + 1);
  __atomic_store_n(report->output_folder, *whole, __ATOMIC_RELEASE);
}

uint64_t report_files(const char *suffix) {
  uint64_t count = 0;
  DIR *folder = opendir(report->output_folder);
  if (!folder) return 0;
  for (struct dirent *file; (file = readdir(folder));) {
    const char *dot = strrchr(file->d_name, '.');
    count += dot && !strcmp(dot, suffix);
  }
  closedir(folder);
  return count;
}

uint64_t report_query(uint64_t start) {
  report->running_since = start;
  return report->queries++;
}

void report_answer(uint64_t index, Status status, unsigned resends, uint64_t time) {
  TimedQuery entry = {time, index, status, report->may_fail};
  report->running_since = 0;
  report->time += time;
  if (status >= TIMEOUT) report->failed_time += time;
  report->resends += resends;
  if (status == CUT_OFF && !report->by_status[CUT_OFF]) {
    report->cut_off = entry;
    report->errors_before_cut_off = report_files(".err");
  }
  report->by_status[status]++;
  for (int at = 0; at < SLOWEST; at++)
    if (entry.time > report->slowest[at].time) {
      TimedQuery displaced = report->slowest[at];
      report->slowest[at] = entry;
      entry = displaced;
    }
}

static uint64_t get_double_word(const unsigned char *bytes) {
  return get_word(bytes) | ((uint64_t)get_word(bytes + 4) << 32);
}

void report_counts(const unsigned char *entries, size_t size) {
  for (; size >= COUNT_SIZE; entries += COUNT_SIZE, size -= COUNT_SIZE) {
    Count *count = report->counts, *end = count + MOST_COUNTS;
    while (count < end && *count->name && memcmp(count->name, entries, COUNT_NAME_SIZE)) count++;
    if (count == end) continue;
    memcpy(count->name, entries, COUNT_NAME_SIZE);
    count->value += get_double_word(entries + COUNT_NAME_SIZE);
    uint64_t least = get_double_word(entries + COUNT_NAME_SIZE + 8);
    if (count->value < least) count->value = least;
  }
}
