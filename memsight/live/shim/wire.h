/* Requests, and the nodes that the server already has. */
#pragma once
#include "node.h"
#include "protocol.h"

typedef struct {
  const Nodes *constraints;
  Node *goal;
  bool has_start; /* The current model nearly fits it. The server would not know one that the shim has found. */
} Query;

/* The spool gets every query, and the server only those that the shim has not answered by itself. */
typedef enum { TO_SERVER, TO_SPOOL, READERS } Reader;

/* The message, valid until the next call. It has every node that this reader has not had yet. */
const Buffer *wire_request(Query query, RequestKind kind, Reader reader);
size_t wire_sent(void);
const Node *wire_node(uint32_t number); /* NULL if none has been sent with it */

/* The next request starts the server's list of nodes anew. */
void wire_forget(void);

/* Between queries: forgets if the list has outgrown its budget, which keeps memory flat on both sides. */
void wire_tidy(void);
