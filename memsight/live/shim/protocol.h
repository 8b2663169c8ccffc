/* The numbers that go over the socket (docs/server.md). The operators' are in node.h. */
#pragma once

enum { MAGIC = 0x57534d7f, VERSION = 1 };

enum { REQUEST_SOLVE = 1, REQUEST_KQUERY = 2, REQUEST_DETAILS = 3 };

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
  /* The shim's own conclusions, which only the launcher gets to see. */
  TIMEOUT = 8,
  CUT_OFF = 9,
  CRASHED = 10,
  STATUSES
} Status;

enum { CELL_SIZE = 9 };                                           /* an entry of a model */
enum { COUNT_NAME_SIZE = 48, COUNT_SIZE = COUNT_NAME_SIZE + 16 }; /* an entry of a COUNTS notice */
