/* What the launcher passes in the environment. It is gone from there before KLEE's `main` runs. */
#pragma once
#include "support.h"

typedef struct {
  const char *socket;
  const char *report; /* a file for the counters, or NULL */
  const char *record; /* a file for the log, or NULL */
  uint64_t patience;  /* with a server that is away */
  bool plain_fork;
} Settings;

extern Settings settings;
