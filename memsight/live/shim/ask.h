/* Puts a request to the server, again if its worker dies. */
#pragma once
#include "wire.h"

/* The first five are the protocol's. */
typedef enum { SAT, UNSAT, UNKNOWN, REFUSED, TEXT, TIMEOUT } Status;

typedef struct {
  Status status;
  const unsigned char *body; /* valid until the next call; for a failure, its reason, ended by a NUL */
  size_t size;
  unsigned resends;
} Reply;

/* `limit` is KLEE's own for this query, or NEVER. */
Reply ask(RequestKind kind, Query query, uint64_t limit);
