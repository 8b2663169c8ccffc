/* For --record and --verify-background: a copy of each request and result, which memsight/live/spool.py reads
   in another process. Each of the two has a file, so KLEE never waits for them, nor one for the other. */
#pragma once
#include "ask.h"
#include "buffer.h"

typedef struct {
  uint64_t index;        /* of the query */
  uint64_t is_result;    /* or else a request */
  uint64_t status, time; /* of a result */
  uint64_t size;         /* of what follows: the request, or the body of an `unsat` */
} SpoolEntry;

void spool_open(void);
void spool_close(void);
bool spool_is_open(void);

/* A resent request is spooled too, since each request builds on the nodes of those before it. */
void spool_request(uint64_t index, Query query);
void spool_result(uint64_t index, Reply reply, uint64_t time);
