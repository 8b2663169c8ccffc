/* Puts a query to the server, again if its worker dies. */
#pragma once
#include "wire.h"

typedef struct {
  Status status;
  const unsigned char *body; /* valid until the next call; for a failure, its reason, ended by a NUL */
  size_t size;
  unsigned resends;
} Reply;

/* `index` is the query's number in the run. `limit` is KLEE's own for it, or NEVER. */
Reply ask(uint64_t index, Query query, uint64_t limit);

/* Not even the server's limit applies. If that fails, the solvers get the query as KLEE built it. */
Reply ask_without_timeout(uint64_t index, Query query);
