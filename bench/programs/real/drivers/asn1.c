/* libtasn1 reads object identifiers from 64 bytes, and prints them in decimal. */
#include <klee/klee.h>
#include <libtasn1.h>
#include <string.h>

int main(void) {
  unsigned char in[64];
  klee_make_symbolic(in, sizeof in, "in");
  int at = 0;
  while (at < 56) {
    unsigned char class;
    unsigned long tag;
    int tag_size, id_size;
    char text[128];
    if (asn1_get_tag_der(in + at, sizeof in - at, &class, &tag_size, &tag)) return 1;
    at += tag_size;
    if (asn1_get_object_id_der(in + at, sizeof in - at, &id_size, text, sizeof text)) return 2;
    at += id_size;
    if (!strcmp(text, "1.2.840.113549")) return 3;
    at = klee_get_value_i32(at);
  }
  return 0;
}
