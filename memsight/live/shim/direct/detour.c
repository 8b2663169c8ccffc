#include "detour.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool detour_prepare(Detour *detour, const KleeSymbol *function, Function replacement) {
  static const unsigned char JUMP[] = {0xff, 0x25, 0, 0, 0, 0}; /* x86-64: to the address that follows */
  detour->entry = function->address;
  memcpy(detour->other_code, JUMP, sizeof JUMP);
  memcpy(detour->other_code + sizeof JUMP, &replacement, sizeof replacement);
  return function->address && function->size >= JUMP_SIZE;
}

bool detour_toggle(Detour *detour) {
  unsigned char *page = (unsigned char *)((uintptr_t)detour->entry & ~((uintptr_t)getpagesize() - 1));
  size_t size = (size_t)(detour->entry + JUMP_SIZE - page);
  /* The page stays executable throughout, so a system that would not allow that again refuses now. */
  if (mprotect(page, size, PROT_READ | PROT_WRITE | PROT_EXEC)) return false;
  unsigned char code[JUMP_SIZE];
  memcpy(code, detour->entry, JUMP_SIZE);
  memcpy(detour->entry, detour->other_code, JUMP_SIZE);
  memcpy(detour->other_code, code, JUMP_SIZE);
  mprotect(page, size, PROT_READ | PROT_EXEC);
  return true;
}
