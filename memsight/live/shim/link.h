/* The connection to the server. */
#pragma once
#include "buffer.h"

typedef enum { LINK_OK, LINK_LATE, LINK_CUT_OFF, LINK_BROKEN } LinkStatus;

/* Connects if it can, and waits for nothing: the worker then loads while KLEE does. */
void link_open_early(void);

/* Connects unless it is connected. Stops KLEE if the server stays away. */
void link_open(void);

/* Also cancels the current query, whichever other process holds the socket. */
void link_close(void);

/* Lets go of a connection that belongs to another process. */
void link_abandon(void);

/* Changes whenever the connection is closed. */
uint64_t link_generation(void);

/* The server's own limit for a query, or NEVER. */
uint64_t link_time_limit(void);

/* `reply` gets what follows the reply's size. Any failure closes the connection. */
LinkStatus link_exchange(const Buffer *request, Buffer *reply, uint64_t deadline);
