/* Node's http-parser reads a request of 48 bytes. */
#include <http_parser.h>
#include <klee/klee.h>

int main(void) {
  char in[48];
  klee_make_symbolic(in, sizeof in, "in");
  http_parser parser;
  http_parser_settings settings = {0};
  http_parser_init(&parser, HTTP_REQUEST);
  return http_parser_execute(&parser, &settings, in, sizeof in) != sizeof in;
}
