#include "forking.h"

#include <unistd.h>

/* Only where it has been tested. Anywhere else nothing is interposed, and KLEE really forks. */
#if defined(__linux__) && defined(__x86_64__) && defined(__LP64__) && defined(__GLIBC__) && \
    !defined(UNTESTED_PLATFORM)

#include <dlfcn.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "settings.h"

/* Whole frames are copied, a sanitizer's guard zones included. */
#define RAW_STACK __attribute__((noinline, no_sanitize_address))
#define REAL(name) (__extension__(__typeof__(&name)) dlsym(RTLD_NEXT, #name))

enum { SCRATCH_SIZE = 1 << 16 };

extern void *__libc_stack_end;

static volatile enum { IDLE, EXPECTED, CHILD, EXITED } state;
static int exit_status;

/* What a real fork would keep the child from changing. Its effects on the heap stay, as they do unforked. */
static struct {
  ucontext_t registers;
  struct sigaction on_alarm;
  struct itimerval timer;
  volatile uintptr_t *stack;
  uintptr_t *copy;
  size_t words, capacity;
} parent;

void expect_fork(bool expected) { state = expected && !settings.plain_fork ? EXPECTED : IDLE; }

bool in_emulated_child(void) { return state == CHILD; }

RAW_STACK static void save_stack(void) {
  parent.stack = __builtin_frame_address(0);
  parent.words = ((uintptr_t)__libc_stack_end - (uintptr_t)parent.stack) / sizeof(uintptr_t);
  if (parent.words > parent.capacity) {
    parent.capacity = 2 * parent.words;
    parent.copy = resize(parent.copy, parent.capacity * sizeof(uintptr_t));
  }
  for (size_t at = 0; at < parent.words; at++) parent.copy[at] = parent.stack[at];
}

/* Runs on a stack of its own, since it overwrites the main one. */
RAW_STACK static void resume_parent(void) {
  for (size_t at = 0; at < parent.words; at++) parent.stack[at] = parent.copy[at];
  setcontext(&parent.registers);
}

EXPORT RAW_STACK pid_t fork(void) {
  if (state != EXPECTED || syscall(SYS_gettid) != getpid()) return REAL(fork)();
  sigaction(SIGALRM, NULL, &parent.on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){0}, &parent.timer);
  getcontext(&parent.registers);
  if (state == EXPECTED) {
    save_stack();
    state = CHILD;
    return 0;
  }
  sigaction(SIGALRM, &parent.on_alarm, NULL);
  setitimer(ITIMER_REAL, &parent.timer, NULL);
  return getpid(); /* No real child has this id. */
}

EXPORT void _exit(int status) {
  static ucontext_t restorer;
  static char scratch[SCRATCH_SIZE];
  if (state == CHILD) {
    exit_status = status & 0xff;
    state = EXITED;
    getcontext(&restorer);
    restorer.uc_stack = (stack_t){.ss_sp = scratch, .ss_size = sizeof scratch};
    sigfillset(&restorer.uc_sigmask); /* A handler might need more stack than this. */
    makecontext(&restorer, resume_parent, 0);
    setcontext(&restorer);
  }
  for (;;) syscall(SYS_exit_group, status); /* dlsym is not safe in a signal handler. */
}

EXPORT pid_t waitpid(pid_t child, int *status, int options) {
  if (state != EXITED || child != getpid()) return wait4(child, status, options, NULL);
  state = IDLE;
  if (status) *status = W_EXITCODE(exit_status, 0);
  return child;
}

#else

void expect_fork(bool expected) { (void)expected; }

bool in_emulated_child(void) { return false; }

#endif
