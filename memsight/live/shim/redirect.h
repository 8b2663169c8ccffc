/* Points KLEE's own calls of library functions at ours. The shim exports nothing, so the program under test
   and every other library in the process still get the real ones. */
#pragma once
#include "support.h"

typedef void (*Function)(void);

typedef struct {
  const char *name;
  Function replacement;
} Redirect;

#define REDIRECT(name, replacement) {#name, (Function)replacement}

/* Whether KLEE's executable calls any of them. */
bool redirect(const Redirect *table, size_t count);

/* Where an address of the executable's file lies in this process. */
void *executable_address(uint64_t address);

/* Of a table that the loader has filled, such as a vtable. */
void overwrite_slot(void **slot, Function replacement);

/* A library's own function. `cache` is where it is kept, since looking it up is slow. */
Function real_function(const char *name, Function *cache);

#define REAL(name)                                          \
  ({                                                        \
    static Function cache;                                  \
    (__typeof__(&name))real_function(#name, &cache);        \
  })
