#include "link.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "report.h"
#include "settings.h"
#include "watch.h"
#include "wire.h"

enum { RETRY_MS = 20, WATCH_MS = 100, LARGEST_REPLY = 1 << 30, READ_AHEAD = 4096 };
enum { SERVER_HELLO_SIZE = 12 };

/* A server that was started a moment ago has to load before it greets. */
static const uint64_t LEAST_GREETING_TIME = 5 * SECOND;

static const uint64_t LONGEST_SPIN = 400 * MICROSECOND;
enum { LONGEST_PAUSE = 127 }; /* queries */

static int connection = -1;
static bool greeted;
static uint64_t generation, time_limit;

static Buffer inbox; /* so that a short reply takes one system call */
static size_t inbox_used;
static uint64_t verifying_since; /* when the server began to verify its answer, or 0 */

static LinkStatus wait_for(short event, uint64_t deadline) {
  uint64_t time = now();
  if (time >= deadline) return LINK_LATE;
  uint64_t left_ms = (deadline - time) / MILLISECOND + 1;
  struct pollfd waited = {.fd = connection, .events = event};
  if (poll(&waited, 1, left_ms < WATCH_MS ? (int)left_ms : WATCH_MS) > 0) return LINK_OK;
  return watch_cuts_off() ? LINK_CUT_OFF : LINK_OK;
}

/* Most answers take less time than a sleep and a wake-up. Spinning is a loss if the queries are hard or the
   worker needs this very core, so each failure doubles the number of queries that go without. */
static void spin_for_reply(void) {
  static unsigned pause, left_to_skip;
  if (left_to_skip) {
    left_to_skip--;
    return;
  }
  struct pollfd waited = {.fd = connection, .events = POLLIN};
  for (uint64_t end = now() + LONGEST_SPIN; now() < end;)
    if (poll(&waited, 1, 0) > 0) {
      pause = 0;
      return;
    }
  left_to_skip = pause;
  if (pause < LONGEST_PAUSE) pause = 2 * pause + 1;
}

/* Whether a result of `send` or `recv` means that the connection is lost. */
static bool is_lost(ssize_t count) { return !count || (count < 0 && errno != EAGAIN && errno != EINTR); }

/* A worker that passes the server's own limit just hangs up. */
static LinkStatus loss(uint64_t deadline) { return now() < deadline ? LINK_BROKEN : LINK_LATE; }

static LinkStatus send_all(const unsigned char *bytes, size_t size, uint64_t deadline) {
  LinkStatus status = LINK_OK;
  while (size && status == LINK_OK) {
    ssize_t count = send(connection, bytes, size, MSG_NOSIGNAL);
    if (count > 0) bytes += count, size -= (size_t)count;
    else status = is_lost(count) ? loss(deadline) : wait_for(POLLOUT, deadline);
  }
  return status;
}

/* `bytes` gets the next `size` from the server. They are valid until the next call. */
static LinkStatus receive(const unsigned char **bytes, size_t size, uint64_t deadline) {
  if (inbox_used == inbox.size) inbox.size = inbox_used = 0;
  while (inbox.size - inbox_used < size) {
    LinkStatus status = wait_for(POLLIN, deadline);
    if (status != LINK_OK) return status;
    size_t room = size - (inbox.size - inbox_used) + READ_AHEAD;
    ssize_t count = recv(connection, buffer_extend(&inbox, room), room, 0);
    inbox.size -= room - (count > 0 ? (size_t)count : 0);
    if (is_lost(count)) return loss(deadline);
  }
  *bytes = inbox.data + inbox_used;
  inbox_used += size;
  return LINK_OK;
}

/* `reply` gets what follows the size of the next message that is not a notice. */
static LinkStatus receive_reply(Buffer *reply, uint64_t deadline) {
  for (;;) {
    const unsigned char *bytes;
    LinkStatus status = receive(&bytes, 4, deadline);
    if (status != LINK_OK) return status;
    uint32_t size = get_word(bytes);
    if (size < 4 || size > LARGEST_REPLY) return LINK_BROKEN;
    if ((status = receive(&bytes, size, deadline)) != LINK_OK) return status;
    if (get_word(bytes) == COUNTS) {
      report_counts(bytes + 4, size - 4);
    } else if (get_word(bytes) == VERIFYING) {
      deadline = NEVER; /* The answer came in time, and the second solver has a limit of its own. */
      verifying_since = now();
    } else if (get_word(bytes) == WARNING) {
      warning("%.*s", (int)size - 4, (const char *)bytes + 4);
    } else {
      reply->size = 0;
      buffer_add(reply, bytes, size);
      return LINK_OK;
    }
  }
}

static void send_greeting(void) {
  Buffer hello = {0};
  buffer_add_word(&hello, MAGIC);
  buffer_add_word(&hello, VERSION);
  size_t size = strlen(report->output_folder);
  buffer_add_word(&hello, (uint32_t)(4 + size));
  buffer_add_word(&hello, REQUEST_DETAILS);
  buffer_add(&hello, report->output_folder, size);
  /* A refusal can be read even if this fails. */
  send_all(hello.data, hello.size, now() + LEAST_GREETING_TIME);
  buffer_free(&hello);
}

/* Whoever listens gets the queries and is believed, so it must be our own user or root. */
static void check_listener(void) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size))
    stop("cannot tell who listens at %s: %s", settings.socket, strerror(errno));
  if (peer.uid != geteuid() && peer.uid != 0)
    stop("another user (uid %u) listens at %s, so KLEE stops; the tests written so far are kept",
         (unsigned)peer.uid, settings.socket);
}

/* `dial` and `receive_greeting` return what went wrong, or NULL. */
static const char *dial(void) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (!settings.socket || strlen(settings.socket) >= sizeof address.sun_path)
    stop("the shim was given no usable socket; start KLEE with `memsight klee`");
  strcpy(address.sun_path, settings.socket);
  if (*address.sun_path == '@') *address.sun_path = 0;
  socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(settings.socket));
  connection = hide_descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (connection < 0 || connect(connection, (struct sockaddr *)&address, size)) return strerror(errno);
  check_listener();
  send_greeting();
  return NULL;
}

static const char *receive_greeting(uint64_t deadline) {
  static Buffer details;
  const unsigned char *hello;
  if (deadline < now() + LEAST_GREETING_TIME) deadline = now() + LEAST_GREETING_TIME;
  if (receive(&hello, SERVER_HELLO_SIZE, deadline) != LINK_OK) return "it does not answer";
  if (hello[0] == '{') return "it is at its --max-clients, or cannot start a worker";
  if (get_word(hello) != MAGIC) return "it speaks another protocol";
  if (get_word(hello + 4) != VERSION)
    stop("the server at %s speaks version %u of the shim's protocol, not %d; "
         "start it again with this MemSight",
         settings.socket, (unsigned)get_word(hello + 4), VERSION);
  time_limit = get_word(hello + 8) ? get_word(hello + 8) * MILLISECOND : NEVER;
  if (receive_reply(&details, deadline) != LINK_OK || get_word(details.data) != TEXT)
    return "it does not answer the request for details";
  greeted = true;
  return NULL;
}

void link_open_early(void) {
  if (connection < 0 && dial()) link_close();
}

void link_open(void) {
  if (greeted) return;
  uint64_t deadline = now() + settings.patience;
  for (;; poll(NULL, 0, RETRY_MS)) {
    bool was_early = connection >= 0; /* If that early connection has failed, the server may be up by now. */
    const char *problem = was_early ? NULL : dial();
    if (!problem && !(problem = receive_greeting(deadline))) return;
    link_close();
    if (!was_early && now() >= deadline)
      stop("the server at %s has been away for %g s (%s), so KLEE stops; the tests written so far are kept",
           settings.socket, (double)settings.patience / (double)SECOND, problem);
  }
}

void link_abandon(void) {
  if (connection >= 0) close(connection);
  connection = -1;
  greeted = false;
  inbox.size = inbox_used = 0;
  generation++;
  wire_forget();
}

void link_close(void) {
  if (connection >= 0) shutdown(connection, SHUT_RDWR);
  link_abandon();
}

uint64_t link_generation(void) { return generation; }

uint64_t link_time_limit(void) { return time_limit; }

LinkStatus link_exchange(const Buffer *request, Buffer *reply, uint64_t deadline) {
  LinkStatus status = send_all(request->data, request->size, deadline);
  if (status == LINK_OK) spin_for_reply();
  /* A server that refuses a request hangs up early, but says why first. */
  if (status == LINK_OK || status == LINK_BROKEN) status = receive_reply(reply, deadline);
  if (verifying_since) report->verifying_time += now() - verifying_since;
  verifying_since = 0;
  if (status == LINK_OK && inbox_used != inbox.size) status = LINK_BROKEN; /* More than was asked for. */
  if (status != LINK_OK) link_close();
  return status;
}
