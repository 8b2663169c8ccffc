/* For --record: a copy of each request and result, which memsight/live/recorder.py turns into text in
   another process. It is a file, so KLEE never waits for that process. */
#pragma once
#include "buffer.h"
#include "protocol.h"

typedef struct {
  uint64_t index;  /* of the query */
  uint64_t size;   /* of the request that follows, or 0 for a result */
  uint64_t status; /* of a result */
  uint64_t time;   /* of a result */
} SpoolEntry;

void spool_open(void);
void spool_close(void);

/* Resent ones too, since each request builds on the nodes of those before it. */
void spool_request(uint64_t index, const Buffer *request);
void spool_result(uint64_t index, Status status, uint64_t time);
