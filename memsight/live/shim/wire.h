/* Requests, and the nodes that the server already has. */
#pragma once
#include "node.h"
#include "protocol.h"

typedef struct {
  const Nodes *constraints;
  Node *goal;
} Query;

/* The message, valid until the next call. Its nodes count as sent from now on. */
const Buffer *wire_request(Query query);
void wire_set_kind(RequestKind kind); /* of that message, which is REQUEST_SOLVE at first */
size_t wire_sent(void);
const Node *wire_node(uint32_t number); /* NULL if none has been sent with it */

/* The next request starts the server's list of nodes anew. */
void wire_forget(void);

/* Between queries: forgets if the list has outgrown its budget, which keeps memory flat on both sides. */
void wire_tidy(void);
