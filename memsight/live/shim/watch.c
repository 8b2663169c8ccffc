#include "watch.h"

#include <inttypes.h>
#include <signal.h>

#include "report.h"
#include "settings.h"

static struct sigaction klees_handlers[NSIG];

static struct {
  bool running, is_needed, explained;
  uint64_t index, start, next_announcement;
} query;

/* The time goes into the report, where a really forked child sees it too. */
static void on_interrupt(int number, siginfo_t *details, void *context) {
  if (!report->interrupted_at) report->interrupted_at = now();
  const struct sigaction *klees = &klees_handlers[number];
  if (klees->sa_flags & SA_SIGINFO) klees->sa_sigaction(number, details, context);
  else klees->sa_handler(number);
}

static void watch_signal(int number) {
  struct sigaction action;
  sigaction(number, NULL, &action);
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || action.sa_sigaction == on_interrupt)
    return;
  action.sa_sigaction = on_interrupt;
  action.sa_flags |= SA_SIGINFO;
  sigaction(number, &action, &klees_handlers[number]);
}

/* LLVM hands each of these to KLEE as a Ctrl-C. */
void watch_interrupts(void) {
  static const int HALTING[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR2};
  for (size_t at = 0; at < COUNT(HALTING); at++) watch_signal(HALTING[at]);
}

void watch_query(uint64_t index, uint64_t start, bool is_needed) {
  if (!report->started_at) report->started_at = start;
  query.running = true;
  query.explained = false;
  query.index = index;
  query.start = start;
  query.next_announcement = settings.long_query;
  query.is_needed = is_needed;
}

void watch_query_ended(void) { query.running = false; }

/* Since when KLEE is to halt, or NEVER. */
static uint64_t halting_time(void) {
  uint64_t by_clock = settings.max_time ? report->started_at + settings.max_time : NEVER;
  uint64_t interrupted_at = report->interrupted_at;
  return interrupted_at && interrupted_at < by_clock ? interrupted_at : by_clock;
}

bool watch_cuts_off(void) {
  if (!query.running) return false;
  uint64_t time = now(), age = time - query.start, halting = halting_time();
  if (age >= query.next_announcement) {
    warning("query %" PRIu64 " has run for %.0f s", query.index, (double)age / (double)SECOND);
    query.next_announcement = 2 * age;
  }
  if (time < halting || time - halting < settings.grace || age < settings.grace) return false;
  if (!query.is_needed) return true;
  if (!query.explained)
    warning("KLEE is to halt, but it cannot do without query %" PRIu64
            "; %s Ctrl-C ends it without its remaining tests",
            query.index, report->interrupted_at ? "another" : "a double");
  query.explained = true;
  return false;
}
