/* Messages, memory, time and descriptors. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(table) (sizeof(table) / sizeof *(table))
#define FORMAT(at) __attribute__((format(printf, at, at + 1)))
#define SECOND UINT64_C(1000000000)
#define MILLISECOND UINT64_C(1000000)
#define MICROSECOND UINT64_C(1000)
#define NEVER UINT64_MAX

FORMAT(1) void warning(const char *format, ...);
FORMAT(1) _Noreturn void stop(const char *format, ...);

/* Takes the calling process to be KLEE itself from now on. True if that was another process until now. */
bool claim_process(void);
bool in_forked_child(void);

void *allocate(size_t size); /* zeroed */
void *resize(void *memory, size_t size);
uint64_t now(void);

/* Moves a descriptor clear of the numbers that the program under test would be given. */
int hide_descriptor(int descriptor);

/* How many pointers two lists share at their start. */
size_t common_prefix(const void *first, size_t first_count, const void *second, size_t second_count);

/* One step of a hash. */
static inline uint64_t mix(uint64_t bits) {
  bits *= UINT64_C(0x9e3779b97f4a7c15);
  return bits ^ (bits >> 32);
}
