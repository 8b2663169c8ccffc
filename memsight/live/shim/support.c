#include "support.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { HIGH_DESCRIPTOR = 500, CHILD_FAILED = 2 };

static pid_t owner;

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments) {
  char text[1024];
  vsnprintf(text, sizeof text, format, arguments);
  /* A standard error that nobody reads must not end KLEE on our account. */
  struct sigaction before;
  sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
  fprintf(stderr, "memsight: %s\n", text);
  sigaction(SIGPIPE, &before, NULL);
}

void warning(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  say(format, arguments);
  va_end(arguments);
}

void stop(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  say(format, arguments);
  va_end(arguments);
  /* In a child, status 1 would mean "unsatisfiable". */
  if (in_forked_child()) _exit(CHILD_FAILED);
  exit(1);
}

bool claim_process(void) {
  pid_t previous = owner;
  owner = getpid();
  return previous && previous != owner;
}

bool in_forked_child(void) { return owner && owner != getpid(); }

static void *checked(void *memory) {
  if (!memory) stop("out of memory");
  return memory;
}

void *allocate(size_t size) { return checked(calloc(1, size)); }

void *resize(void *memory, size_t size) { return checked(realloc(memory, size)); }

uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

size_t common_prefix(const void *first, size_t first_count, const void *second, size_t second_count) {
  size_t count = first_count < second_count ? first_count : second_count, same = 0;
  for (size_t step = count; step; step /= 2) /* A binary search, as mostly all or nearly all are the same. */
    while (same + step <= count && !memcmp((void **)first + same, (void **)second + same, step * sizeof(void *)))
      same += step;
  return same;
}

int hide_descriptor(int descriptor) {
  int moved = descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
  if (moved < 0) return descriptor;
  close(descriptor);
  return moved;
}
