#include "link.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "settings.h"
#include "wire.h"

enum { MAGIC = 0x57534d7f, VERSION = 1, RETRY_MS = 20, LARGEST_REPLY = 1 << 30 };

/* A server that was started a moment ago has to load before it greets. */
static const uint64_t LEAST_GREETING_TIME = 5 * SECOND;

static int connection = -1;
static uint64_t generation, time_limit;

static bool wait_for(short event, uint64_t deadline) {
  uint64_t time = now();
  if (time >= deadline) return false;
  uint64_t left = (deadline - time) / MILLISECOND + 1;
  poll(&(struct pollfd){.fd = connection, .events = event}, 1, left > INT_MAX ? INT_MAX : (int)left);
  return true;
}

static LinkStatus transfer(short event, unsigned char *bytes, size_t size, uint64_t deadline) {
  while (size) {
    ssize_t count =
        event == POLLIN ? recv(connection, bytes, size, 0) : send(connection, bytes, size, MSG_NOSIGNAL);
    if (count > 0) {
      bytes += count;
      size -= (size_t)count;
    } else if (!count || (errno != EAGAIN && errno != EINTR)) {
      return now() < deadline ? LINK_BROKEN : LINK_LATE;
    } else if (!wait_for(event, deadline)) {
      return LINK_LATE;
    }
  }
  return LINK_OK;
}

/* NULL, or what went wrong. */
static const char *greet(uint64_t deadline) {
  unsigned char hello[12];
  put_word(hello, MAGIC);
  put_word(hello + 4, VERSION);
  transfer(POLLOUT, hello, 8, deadline); /* A refusal can be read even if this fails. */
  if (transfer(POLLIN, hello, 12, deadline) != LINK_OK) return "it does not answer";
  if (hello[0] == '{') return "it has as many clients as --max-clients allows";
  if (get_word(hello) != MAGIC || get_word(hello + 4) != VERSION) return "it speaks another protocol";
  time_limit = get_word(hello + 8) ? get_word(hello + 8) * MILLISECOND : NEVER;
  return NULL;
}

static const char *try_to_connect(uint64_t deadline) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (!settings.socket || strlen(settings.socket) >= sizeof address.sun_path)
    stop("the shim was given no usable socket; start KLEE with `memsight klee`");
  strcpy(address.sun_path, settings.socket);
  connection = hide_descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address))
    return strerror(errno);
  uint64_t least = now() + LEAST_GREETING_TIME;
  return greet(deadline > least ? deadline : least);
}

void link_open(void) {
  if (connection >= 0) return;
  uint64_t deadline = now() + settings.patience;
  for (const char *problem; (problem = try_to_connect(deadline)); poll(NULL, 0, RETRY_MS)) {
    link_close();
    if (now() >= deadline)
      stop("the server at %s has been away for %g s (%s), so KLEE stops; the tests written so far are kept",
           settings.socket, (double)settings.patience / (double)SECOND, problem);
  }
}

void link_abandon(void) {
  if (connection >= 0) close(connection);
  connection = -1;
  generation++;
  wire_forget();
}

void link_close(void) {
  if (connection >= 0) shutdown(connection, SHUT_RDWR);
  link_abandon();
}

uint64_t link_generation(void) { return generation; }

uint64_t link_time_limit(void) { return time_limit; }

static LinkStatus receive(Buffer *reply, uint64_t deadline) {
  unsigned char header[4];
  LinkStatus status = transfer(POLLIN, header, sizeof header, deadline);
  if (status != LINK_OK) return status;
  uint32_t size = get_word(header);
  if (size < 4 || size > LARGEST_REPLY) return LINK_BROKEN;
  reply->size = 0;
  return transfer(POLLIN, buffer_extend(reply, size), size, deadline);
}

LinkStatus link_exchange(const Buffer *request, Buffer *reply, uint64_t deadline) {
  LinkStatus status = transfer(POLLOUT, request->data, request->size, deadline);
  /* A server that refuses a request hangs up early, but says why first. */
  if (status != LINK_LATE) status = receive(reply, deadline);
  if (status != LINK_OK) link_close();
  return status;
}
