/* The numbers that go over the socket (docs/server.md). The operators' are in node.h. */
#pragma once

enum { MAGIC = 0x57534d7f, VERSION = 2 };

typedef enum {
  REQUEST_SOLVE = 1,
  REQUEST_KQUERY = 2,
  REQUEST_DETAILS = 3,
  REQUEST_NEEDED = 4,   /* like REQUEST_SOLVE, but with no time limit */
  REQUEST_VERBATIM = 5, /* like REQUEST_NEEDED, but with none of our rewriting */
  REQUEST_START = 6,    /* a model that nearly fits the next request */
} RequestKind;

typedef enum {
  SAT = 0,
  UNSAT = 1,
  UNKNOWN = 2,
  REFUSED = 3,
  TEXT = 4,
  DISPUTED = 5,
  /* Notices, which come before a reply. */
  COUNTS = 6,
  VERIFYING = 7,
  WARNING = 8,
  /* The shim's own conclusions, which only the launcher gets to see. */
  TIMEOUT = 9,
  CUT_OFF = 10,
  CRASHED = 11,
  STATUSES
} Status;

enum { CELL_SIZE = 9 };                                           /* an entry of a model */
enum { COUNT_NAME_SIZE = 48, COUNT_SIZE = COUNT_NAME_SIZE + 16 }; /* an entry of a COUNTS notice */
