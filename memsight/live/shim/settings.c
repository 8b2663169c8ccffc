#include "settings.h"

#include <stdlib.h>
#include <string.h>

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

static uint64_t take_number(const char *name, uint64_t otherwise) {
  char *text = take(name);
  uint64_t number = text ? strtoull(text, NULL, 10) : otherwise;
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

void read_settings(void) {
  settings.front_end = take("MEMSIGHT_SHIM_FRONT_END");
  settings.socket = take("MEMSIGHT_SHIM_SOCKET");
  settings.thresholds = take("MEMSIGHT_SHIM_THRESHOLDS");
  settings.kernel_methods = take("MEMSIGHT_SHIM_KERNEL_METHODS");
  settings.doubts_kernel = take_number("MEMSIGHT_SHIM_DOUBTS_KERNEL", false);
  settings.launcher = (int)take_number("MEMSIGHT_SHIM_LAUNCHER", 0);
  settings.hunt_seeds = take("MEMSIGHT_SHIM_HUNT_SEEDS");
  settings.report = (int)take_number("MEMSIGHT_SHIM_REPORT", 0);
  settings.log_spool = (int)take_number("MEMSIGHT_SHIM_LOG_SPOOL", 0);
  settings.verifying_spool = (int)take_number("MEMSIGHT_SHIM_VERIFYING_SPOOL", 0);
  settings.patience = take_number("MEMSIGHT_SHIM_PATIENCE_MS", 0) * MILLISECOND;
  settings.max_time = take_number("MEMSIGHT_SHIM_MAX_TIME_MS", 0) * MILLISECOND;
  settings.grace = take_number("MEMSIGHT_SHIM_GRACE_MS", 1000) * MILLISECOND;
  settings.long_query = take_number("MEMSIGHT_SHIM_LONG_QUERY_MS", 10000) * MILLISECOND;
  settings.limit_is_mark = take_number("MEMSIGHT_SHIM_LIMIT_IS_MARK", false);
  settings.plain_fork = take_number("MEMSIGHT_SHIM_PLAIN_FORK", false);
  settings.replaces_chain = take_number("MEMSIGHT_SHIM_REPLACES_CHAIN", false);
  settings.has_seeds = take_number("MEMSIGHT_SHIM_HAS_SEEDS", false);
  settings.rewrites_equalities = take_number("MEMSIGHT_SHIM_REWRITES_EQUALITIES", true);
  settings.checks_rewriting = take_number("MEMSIGHT_SHIM_CHECKS_REWRITING", false);
  restore_preload();
}
