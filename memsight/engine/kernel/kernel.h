/* The kernel as its two callers see it: Python (module.c), and the shim in KLEE's process. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "codes.h"

#define AS_KERNEL_OPERATOR(name) KERNEL_##name,
typedef enum { OPERATORS(AS_KERNEL_OPERATOR) } KernelOperator;

/* UNDECIDED means that the budget ran out, and STUCK that a larger one would not help. */
typedef enum { KERNEL_UNDECIDED, KERNEL_SATISFIED, KERNEL_REFUTED, KERNEL_STUCK } KernelOutcome;

typedef struct {
  KernelOperator op;
  unsigned width;
  int args[3];                    /* earlier terms' numbers, or -1 */
  uint64_t payload;               /* a constant's value, an extract's offset, a cell's index, or a table's number */
  uint64_t low, high, zeros, ones; /* its range, as far as the caller knows */
  const void *cells;              /* which the caller keeps alive */
  size_t cells_size;              /* in bytes */
} KernelTerm;

/* The value of a variable, or of a base array's cell. */
typedef struct {
  uint64_t holder, index, value;
} KernelInput;

typedef struct Kernel Kernel;

/* It asks for each of its thresholds by name. NULL if there is no memory. */
Kernel *kernel_new(uint64_t (*threshold)(const char *name, void *source), void *source);
void kernel_free(Kernel *kernel);

int kernel_add(Kernel *kernel, KernelTerm term); /* its number, or -1 if there is no memory */
uint64_t kernel_highest(const Kernel *kernel, int term); /* No value of the term is greater. */
void kernel_hint(Kernel *kernel, KernelInput input); /* Searches try this value first. */
void kernel_forget_hints(Kernel *kernel);            /* Then they try 0 first. */

/* Makes these terms the problem, and returns how many gates it has. */
int kernel_load(Kernel *kernel, const int *conjuncts, int count);

/* Runs the method of that name on the problem. Its budget of work also ends when one of the two descriptors can
   be read; -1 is none. */
KernelOutcome kernel_search(Kernel *kernel, const char *method, uint64_t budget, int rival, int other_rival);

/* After KERNEL_SATISFIED. The values become hints. If `kernel_is_partial`, a conjunct was left out and may be false. */
const KernelInput *kernel_model(Kernel *kernel, size_t *count);
bool kernel_is_partial(const Kernel *kernel);

bool kernel_blames(const Kernel *kernel, int conjunct); /* after KERNEL_REFUTED: whether the proof rests on it */

uint64_t kernel_work(const Kernel *kernel); /* all that it has done so far */
size_t kernel_bytes(const Kernel *kernel);
