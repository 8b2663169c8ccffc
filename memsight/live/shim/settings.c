#include "settings.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

Settings settings;

/* The bytes are wiped too, since /proc/self/environ shows them. */
static char *take(const char *name) {
  char *value = getenv(name);
  if (!value) return NULL;
  size_t size = strlen(value), prefix = strlen(name) + 1;
  char *copy = memcpy(allocate(size + 1), value, size);
  unsetenv(name);
  memset(value - prefix, 0, prefix + size);
  return copy;
}

static uint64_t take_number(const char *name) {
  char *text = take(name);
  uint64_t number = text ? strtoull(text, NULL, 10) : 0;
  free(text);
  return number;
}

/* The launcher puts the shim first, and a colon only if the user had the variable. */
static void restore_preload(void) {
  char *ours = getenv("LD_PRELOAD"), *colon = ours ? strchr(ours, ':') : NULL;
  if (!colon) {
    free(take("LD_PRELOAD"));
    return;
  }
  size_t kept = strlen(colon + 1), whole = strlen(ours);
  memmove(ours, colon + 1, kept);
  memset(ours + kept, 0, whole - kept);
}

__attribute__((constructor)) static void read_settings(void) {
  settings.socket = take("MEMSIGHT_SHIM_SOCKET");
  settings.report = take("MEMSIGHT_SHIM_REPORT");
  settings.record = take("MEMSIGHT_SHIM_RECORD");
  settings.patience = take_number("MEMSIGHT_SHIM_PATIENCE_MS") * MILLISECOND;
  settings.plain_fork = take_number("MEMSIGHT_SHIM_PLAIN_FORK");
  restore_preload();
  prctl(PR_SET_PDEATHSIG, SIGKILL); /* The one signal that the launcher cannot pass on. */
}
