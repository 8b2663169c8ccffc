#include "forking.h"

static unsigned alarm_seconds;

unsigned emulated_alarm(unsigned seconds) {
  unsigned before = alarm_seconds;
  alarm_seconds = seconds;
  return before;
}

/* Only where it has been tested. Anywhere else nothing is redirected, and KLEE really forks. */
#if defined(__linux__) && defined(__x86_64__) && defined(__LP64__) && defined(__GLIBC__) && \
    !defined(UNTESTED_PLATFORM)

#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../redirect.h"

/* Whole frames are copied, a sanitizer's guard zones included. */
#define RAW_STACK __attribute__((noinline, no_sanitize_address))

extern void *__libc_stack_end;

static volatile enum { IDLE, EXPECTED, CHILD, EXITED } state;
static bool attached;
static pthread_t main_thread;
static int exit_status;

/* What a real fork would keep the child from changing. Its effects on the heap stay, as they do unforked. */
static struct {
  sigjmp_buf registers;
  uintptr_t *stack, *copy;
  size_t words, capacity;
} parent;

void expect_fork(bool expected) { state = expected && attached ? EXPECTED : IDLE; }

bool in_emulated_child(void) { return state == CHILD; }

/* Not memcpy, which a sanitizer would check. */
RAW_STACK static void copy_words(uintptr_t *to, const uintptr_t *from, size_t count) {
  __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
}

RAW_STACK static void save_stack(void) {
  parent.stack = __builtin_frame_address(0);
  parent.words = ((uintptr_t)__libc_stack_end - (uintptr_t)parent.stack) / sizeof(uintptr_t);
  if (parent.words > parent.capacity) {
    parent.capacity = 2 * parent.words;
    parent.copy = resize(parent.copy, parent.capacity * sizeof(uintptr_t));
  }
  copy_words(parent.copy, parent.stack, parent.words);
}

/* Its own frame must lie below the part of the stack that it overwrites. */
RAW_STACK static void resume_parent(void) {
  copy_words(parent.stack, parent.copy, parent.words);
  siglongjmp(parent.registers, 1);
}

RAW_STACK static pid_t fork_as_call(void) {
  if (state != EXPECTED || !pthread_equal(pthread_self(), main_thread)) return REAL(fork)();
  if (sigsetjmp(parent.registers, 0)) return getpid(); /* No real child has this id. */
  save_stack();
  alarm_seconds = 0;
  state = CHILD;
  return 0;
}

RAW_STACK static void exit_as_return(int status) {
  if (state == CHILD) {
    exit_status = status & 0xff;
    state = EXITED;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), saved = (uintptr_t)parent.stack;
    void *past_saved = alloca(here > saved ? here - saved : 1);
    __asm__ volatile("" : : "r"(past_saved)); /* Or the compiler would drop it as unused. */
    resume_parent();
  }
  for (;;) syscall(SYS_exit_group, status); /* dlsym is not safe in a signal handler. */
}

static pid_t wait_for_call(pid_t child, int *status, int options) {
  if (state != EXITED || child != getpid()) return wait4(child, status, options, NULL);
  state = IDLE;
  if (status) *status = W_EXITCODE(exit_status, 0);
  return child;
}

/* The child's alarm and its handler must not become the parent's. */
static unsigned alarm_unless_child(unsigned seconds) {
  return state == CHILD ? emulated_alarm(seconds) : REAL(alarm)(seconds);
}

static sighandler_t signal_unless_child(int number, sighandler_t handler) {
  return state == CHILD && number == SIGALRM ? SIG_DFL : REAL(signal)(number, handler);
}

void forking_attach(void) {
  static const Redirect EMULATED[] = {
      REDIRECT(fork, fork_as_call),
      REDIRECT(_exit, exit_as_return),
      REDIRECT(waitpid, wait_for_call),
      REDIRECT(alarm, alarm_unless_child),
      REDIRECT(signal, signal_unless_child),
  };
  main_thread = pthread_self();
  attached = redirect(EMULATED, COUNT(EMULATED));
}

#else

void forking_attach(void) {}

void expect_fork(bool expected) { (void)expected; }

bool in_emulated_child(void) { return false; }

#endif
