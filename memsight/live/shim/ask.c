#include "ask.h"

#include <string.h>

#include "link.h"
#include "model.h"

enum { MOST_RESENDS = 3 }; /* Then the query itself must be what kills the workers. */

static Reply failure(Status status, const char *reason) {
  return (Reply){.status = status, .body = (const unsigned char *)reason, .size = strlen(reason)};
}

static Reply decode(RequestKind kind, Buffer *message) {
  buffer_text(message);
  uint32_t status = get_word(message->data);
  Reply reply = {.status = (Status)status, .body = message->data + 4, .size = message->size - 4};
  bool fits = kind == REQUEST_PRINT ? status == TEXT
                                    : (status == UNSAT && !reply.size) ||
                                          (status == SAT && model_is_well_formed(reply.body, reply.size));
  if (fits) return reply;
  link_close(); /* A worker ends after a failure. */
  return status == UNKNOWN || status == REFUSED ? reply
                                                : failure(UNKNOWN, "the server's reply makes no sense");
}

static Reply ask_once(RequestKind kind, Query query, uint64_t limit) {
  static Buffer message;
  link_open();
  if (kind == REQUEST_SOLVE && link_time_limit() < limit) limit = link_time_limit();
  const Buffer *request = wire_request(kind, query);
  LinkStatus status = link_exchange(request, &message, limit == NEVER ? NEVER : now() + limit);
  if (status == LINK_OK) return decode(kind, &message);
  return status == LINK_LATE ? failure(TIMEOUT, "SOLVER TIMEOUT") : failure(UNKNOWN, "the solver crashed");
}

Reply ask(RequestKind kind, Query query, uint64_t limit) {
  for (unsigned resends = 0;; resends++) {
    Reply reply = ask_once(kind, query, limit);
    reply.resends = resends;
    /* A refusal may be due to the nodes of earlier queries, which a new connection does not have. */
    if (resends >= (reply.status == UNKNOWN ? MOST_RESENDS : reply.status == REFUSED)) return reply;
  }
}
