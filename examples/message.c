/* Reads one signed message from standard input. It has one bug, in unpack(). See docs/hunt.md. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct message {
  uint32_t key[2];
  uint8_t length;
  char text[55];
};

/* No solver factors this in good time, so only a sample gets past it. */
static int is_signed(const struct message *message) {
  return (uint64_t)message->key[0] * message->key[1] == UINT64_C(3367900313) * 2654435761;
}

static char *unpack(const struct message *message) {
  if (message->length == 0 || message->length > sizeof message->text) return NULL;
  char *text = malloc(message->length);
  memcpy(text, message->text, message->length);
  /* The bug: a text of the greatest length has no room for its end. */
  text[message->length < sizeof message->text ? message->length - 1 : message->length] = 0;
  return text;
}

int main(void) {
  struct message message = {0};
  if (read(0, &message, sizeof message) <= 0 || !is_signed(&message)) return 1;
  free(unpack(&message));
  return 0;
}
