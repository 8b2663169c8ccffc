/* Plays KLEE's part: reads a postfix script and calls the shim as KLEE does. Each result is one line. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stp/stp.h"

enum { CELLS = 8, MOST = 4096 };

static const struct {
  const char *name;
  Expr (*plain)(VC, Expr, Expr);
  Expr (*with_width)(VC, int, Expr, Expr);
} BINARY[] = {
    {"and0", vc_andExpr, 0},    {"or0", vc_orExpr, 0},      {"iff", vc_iffExpr, 0},
    {"eq", vc_eqExpr, 0},       {"ult", vc_bvLtExpr, 0},    {"ule", vc_bvLeExpr, 0},
    {"slt", vc_sbvLtExpr, 0},   {"sle", vc_sbvLeExpr, 0},   {"and", vc_bvAndExpr, 0},
    {"or", vc_bvOrExpr, 0},     {"xor", vc_bvXorExpr, 0},   {"concat", vc_bvConcatExpr, 0},
    {"add", 0, vc_bvPlusExpr},  {"sub", 0, vc_bvMinusExpr}, {"mul", 0, vc_bvMultExpr},
    {"udiv", 0, vc_bvDivExpr},  {"urem", 0, vc_bvModExpr},  {"sdiv", 0, vc_sbvDivExpr},
    {"srem", 0, vc_sbvRemExpr},
};

static VC vc;
static Expr stack[MOST], arrays[MOST]; /* KLEE keeps the handles of arrays for good. */
static size_t depth, array_count;
static unsigned char *shared;
static volatile sig_atomic_t interrupts;

size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static unsigned long long number(void) {
  unsigned long long value;
  if (scanf("%llu", &value) != 1) abort();
  return value;
}

/* Replaces the top `count` handles, deleting them while `result` still uses their nodes. */
static void replace(size_t count, Expr result) {
  while (count--) vc_DeleteExpr(stack[--depth]);
  if (result) stack[depth++] = result;
}

static Expr top(size_t below) { return stack[depth - 1 - below]; }

static void declare(void) {
  char name[256] = "";
  for (size_t at = 0, size = number(); at < size; at++) name[at] = (char)number();
  Type index = vc_bvType(vc, 32), value = vc_bvType(vc, 8), type = vc_arrayType(vc, index, value);
  Expr array = vc_varExpr(vc, name, type);
  vc_DeleteExpr(type), vc_DeleteExpr(value), vc_DeleteExpr(index);
  for (unsigned at = 0, size = (unsigned)number(); at < size; at++) {
    Expr base = array, where = vc_bvConstExprFromInt(vc, 32, at),
         what = vc_bvConstExprFromLL(vc, 8, number());
    array = vc_writeExpr(vc, base, where, what);
    vc_DeleteExpr(what), vc_DeleteExpr(where), vc_DeleteExpr(base);
  }
  arrays[array_count++] = array;
}

static int solve(const Expr *wanted, size_t count) {
  int result = vc_query(vc, top(0));
  for (size_t at = 0; !result && at < count * CELLS; at++) {
    Expr index = vc_bvConstExprFromInt(vc, 32, at % CELLS), read = vc_readExpr(vc, wanted[at / CELLS], index);
    Expr value = vc_getCounterExample(vc, read);
    shared[at] = (unsigned char)getBVUnsigned(value);
    vc_DeleteExpr(value), vc_DeleteExpr(read), vc_DeleteExpr(index);
  }
  return result;
}

static void on_alarm(int signal_number) { (void)signal_number, _exit(52); }

static void on_interrupt(int signal_number) { (void)signal_number, interrupts++; }

static int solve_forked(const Expr *wanted, size_t count, unsigned seconds, bool *really) {
  volatile int canary = 1;
  pid_t child = fork();
  if (!child) {
    canary = 2;
    signal(SIGALRM, on_alarm);
    alarm(seconds);
    _exit(solve(wanted, count));
  }
  int status;
  while (waitpid(child, &status, 0) != child) continue;
  if (canary != 1 || alarm(0) || signal(SIGALRM, SIG_DFL) != SIG_DFL) abort(); /* The child left a trace. */
  *really = child != getpid();
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static void query(bool forked) {
  Expr wanted[16];
  unsigned seconds = (unsigned)number();
  size_t count = number();
  bool really = false;
  for (size_t at = 0; at < count; at++) wanted[at] = arrays[number()];
  int result = forked ? solve_forked(wanted, count, seconds, &really) : solve(wanted, count);
  printf("%d %d", result, really);
  for (size_t at = 0; !result && at < count * CELLS; at++) printf(" %d", shared[at]);
  puts("");
  vc_pop(vc);
  replace(1, NULL);
}

static void print_cvc(void) {
  char *text;
  unsigned long size;
  vc_printQueryStateToBuffer(vc, top(0), &text, &size, 0);
  for (char *end; (end = strchr(text, '\n'));) *end = ' ';
  puts(text);
  free(text);
  vc_pop(vc);
  replace(1, NULL);
}

/* As a program under test may: 7 if that is a real process. */
static int unrelated_fork(void) {
  int status;
  pid_t self = getpid(), child = fork();
  if (!child) _exit(getpid() == self ? 8 : 7);
  return waitpid(child, &status, 0) == child ? WEXITSTATUS(status) : -1;
}

static Expr with_numbers(const char *word) {
  int first = (int)number();
  if (!strcmp(word, "sext")) return vc_bvSignExtend(vc, top(0), first);
  if (!strcmp(word, "extract")) return vc_bvExtract(vc, top(0), first, (int)number());
  if (!first) return number() ? vc_trueExpr(vc) : vc_falseExpr(vc);
  return vc_bvConstExprFromLL(vc, first,
                              number() | (first < 64 ? ~0ull << first : 0)); /* KLEE does not mask. */
}

#define IS(text) !strcmp(word, text)

static bool build(const char *word) {
  for (size_t at = 0; at < COUNT(BINARY); at++)
    if (IS(BINARY[at].name)) {
      Expr a = top(1), b = top(0);
      replace(2, BINARY[at].plain ? BINARY[at].plain(vc, a, b)
                                  : BINARY[at].with_width(vc, vc_getBVLength(vc, a), a, b));
      return true;
    }
  if (IS("const")) replace(0, with_numbers(word));
  else if (IS("sext") || IS("extract")) replace(1, with_numbers(word));
  else if (IS("not0")) replace(1, vc_notExpr(vc, top(0)));
  else if (IS("not")) replace(1, vc_bvNotExpr(vc, top(0)));
  else if (IS("negate")) replace(1, vc_bvUMinusExpr(vc, top(0)));
  else if (IS("ite")) replace(3, vc_iteExpr(vc, top(2), top(1), top(0)));
  else if (IS("read")) replace(1, vc_readExpr(vc, arrays[number()], top(0)));
  else if (IS("write"))
    arrays[array_count++] = vc_writeExpr(vc, arrays[number()], top(1), top(0)), replace(2, NULL);
  else if (IS("array")) declare();
  else return false;
  return true;
}

static void act(const char *word, char **environment) {
  if (IS("push")) vc_push(vc);
  else if (IS("assert")) vc_assertFormula(vc, top(0)), replace(1, NULL);
  else if (IS("query") || IS("forked")) query(IS("forked"));
  else if (IS("cvc")) print_cvc();
  else if (IS("heap")) printf("%zu\n", __sanitizer_get_current_allocated_bytes());
  else if (IS("interrupts")) printf("%d\n", interrupts);
  else if (IS("fork")) printf("%d\n", unrelated_fork());
  else if (IS("environment")) {
    for (; *environment; environment++) printf("%s\t", *environment);
    puts("");
  } else abort();
}

int main(int count, char **arguments, char **environment) {
  static const char OUTPUT[] = "--output-dir=";
  for (int at = 1; at < count; at++)
    if (!strncmp(arguments[at], OUTPUT, strlen(OUTPUT)) && mkdir(arguments[at] + strlen(OUTPUT), 0775))
      return 1;
  setvbuf(stdout, NULL, _IOLBF, 0);
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, NULL);
  shared = mmap(NULL, MOST, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  vc = vc_createValidityChecker();
  srandom(1);
  for (char word[16]; scanf("%15s", word) == 1;)
    if (!build(word)) act(word, environment);
  while (array_count) vc_DeleteExpr(arrays[--array_count]);
  vc_Destroy(vc);
  return 0;
}
