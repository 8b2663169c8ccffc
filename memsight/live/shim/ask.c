#include "ask.h"

#include <string.h>

#include "link.h"
#include "spool.h"

enum { MOST_RESENDS = 3 }; /* Then the query itself must be what kills the workers. */

static Reply failure(Status status, const char *reason) {
  return (Reply){.status = status, .body = (const unsigned char *)reason, .size = strlen(reason)};
}

static bool is_answer(Reply reply) {
  if (reply.status != SAT) return reply.status == UNSAT && !(reply.size % 4);
  for (size_t at = 0; at + CELL_SIZE <= reply.size; at += CELL_SIZE) {
    const Node *array = wire_node(get_word(reply.body + at));
    if (!array || array->op != OP_ARRAY) return false;
  }
  return !(reply.size % CELL_SIZE);
}

static Reply decode(Buffer *message) {
  buffer_text(message);
  Reply reply = {
      .status = (Status)get_word(message->data), .body = message->data + 4, .size = message->size - 4};
  if (is_answer(reply)) return reply;
  link_close(); /* A worker ends after a failure. */
  bool is_failure = reply.status == UNKNOWN || reply.status == REFUSED || reply.status == DISPUTED;
  return is_failure ? reply : failure(CRASHED, "the server's reply makes no sense");
}

/* `spent` is the time of the query's tries so far, which share its limit. */
static Reply ask_once(uint64_t index, Query query, RequestKind kind, uint64_t limit, uint64_t *spent) {
  static Buffer message;
  link_open();
  if (kind == REQUEST_SOLVE && link_time_limit() < limit) limit = link_time_limit();
  spool_request(index, query);
  const Buffer *request = wire_request(query, kind, TO_SERVER);
  uint64_t start = now();
  LinkStatus status = link_exchange(request, &message, limit == NEVER ? NEVER : start + limit - *spent);
  *spent += now() - start;
  switch (status) {
  case LINK_OK: return decode(&message);
  case LINK_LATE: return failure(TIMEOUT, "SOLVER TIMEOUT");
  case LINK_CUT_OFF: return failure(CUT_OFF, "KLEE is to halt");
  default: return failure(CRASHED, "the solver crashed");
  }
}

static unsigned resends_allowed(Status status) {
  if (status == CRASHED) return MOST_RESENDS;
  /* These may be due to what earlier queries left in the worker, which a new one does not have. A disputed
     answer is final: a second try might hide it. */
  return status == UNKNOWN || status == REFUSED ? 1 : 0;
}

static Reply ask_with_resends(uint64_t index, Query query, RequestKind kind, uint64_t limit) {
  uint64_t spent = 0;
  for (unsigned resends = 0;; resends++) {
    Reply reply = ask_once(index, query, kind, limit, &spent);
    reply.resends = resends;
    if (resends >= resends_allowed(reply.status)) return reply;
  }
}

Reply ask(uint64_t index, Query query, uint64_t limit) {
  return ask_with_resends(index, query, REQUEST_SOLVE, limit);
}

Reply ask_without_timeout(uint64_t index, Query query) {
  Reply reply = ask_with_resends(index, query, REQUEST_NEEDED, NEVER);
  if (reply.status == SAT || reply.status == UNSAT || reply.status == DISPUTED) return reply;
  unsigned tries = reply.resends + 1;
  reply = ask_with_resends(index, query, REQUEST_VERBATIM, NEVER);
  reply.resends += tries;
  return reply;
}
