/* An executable calls a library's function through a slot that the loader fills. Its relocations say which
   slot belongs to which name. */
#include "redirect.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if __SIZEOF_POINTER__ == 8
#define SYMBOL_OF ELF64_R_SYM
#else
#define SYMBOL_OF ELF32_R_SYM
#endif

typedef struct dl_phdr_info Executable;

static int take_first(Executable *object, size_t size, void *executable) {
  (void)size;
  *(Executable *)executable = (Executable){
      .dlpi_addr = object->dlpi_addr, .dlpi_phdr = object->dlpi_phdr, .dlpi_phnum = object->dlpi_phnum};
  return 1;
}

static const ElfW(Phdr) *segment(const Executable *executable, uint32_t type) {
  for (size_t at = 0; at < executable->dlpi_phnum; at++)
    if (executable->dlpi_phdr[at].p_type == type) return &executable->dlpi_phdr[at];
  return NULL;
}

/* An entry of the dynamic section, or 0. */
static uintptr_t dynamic_value(const Executable *executable, int tag) {
  const ElfW(Dyn) *entry = (void *)(executable->dlpi_addr + segment(executable, PT_DYNAMIC)->p_vaddr);
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) entry++;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

static const char *dynamic_address(const Executable *executable, int tag) {
  uintptr_t address = dynamic_value(executable, tag);
  bool relocated = address >= executable->dlpi_addr; /* Some loaders do that and some do not. */
  return (const char *)(relocated ? address : executable->dlpi_addr + address);
}

/* The pages that the loader makes read-only once it has filled their slots. */
static void protect_slots(const Executable *executable, int protection) {
  const ElfW(Phdr) *slots = segment(executable, PT_GNU_RELRO);
  if (!slots) return;
  uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1), start = executable->dlpi_addr + slots->p_vaddr;
  uintptr_t first = start & page_mask, end = (start + slots->p_memsz) & page_mask;
  if (mprotect((void *)first, end - first, protection)) stop("cannot attach to KLEE: %s", strerror(errno));
}

typedef struct {
  int address_tag, size_tag;
  size_t entry_size;
} Relocations;

static bool fill_slots(const Executable *executable, Relocations list, const Redirect *table, size_t count) {
  const ElfW(Sym) *symbols = (const void *)dynamic_address(executable, DT_SYMTAB);
  const char *names = dynamic_address(executable, DT_STRTAB);
  const char *entries = dynamic_address(executable, list.address_tag);
  size_t size = dynamic_value(executable, list.size_tag);
  bool found = false;
  for (size_t offset = 0; offset < size; offset += list.entry_size) {
    const ElfW(Rel) *entry = (const void *)(entries + offset); /* A Rela starts with the same fields. */
    const ElfW(Sym) *symbol = &symbols[SYMBOL_OF(entry->r_info)];
    if (!symbol->st_name || symbol->st_shndx != SHN_UNDEF) continue;
    const char *name = names + symbol->st_name;
    for (const Redirect *wanted = table; wanted < table + count; wanted++)
      if (*name == *wanted->name && !strcmp(name, wanted->name)) {
        *(Function *)(executable->dlpi_addr + entry->r_offset) = wanted->replacement;
        found = true;
      }
  }
  return found;
}

bool redirect(const Redirect *table, size_t count) {
  Executable executable;
  dl_iterate_phdr(take_first, &executable);
  bool calls_have_addends = dynamic_value(&executable, DT_PLTREL) == DT_RELA;
  const Relocations lists[] = {
      {DT_JMPREL, DT_PLTRELSZ, calls_have_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel))},
      {DT_RELA, DT_RELASZ, sizeof(ElfW(Rela))},
      {DT_REL, DT_RELSZ, sizeof(ElfW(Rel))},
  };
  bool found = false;
  protect_slots(&executable, PROT_READ | PROT_WRITE);
  for (size_t at = 0; at < COUNT(lists); at++) found |= fill_slots(&executable, lists[at], table, count);
  protect_slots(&executable, PROT_READ);
  return found;
}

void *executable_address(uint64_t address) {
  Executable executable;
  dl_iterate_phdr(take_first, &executable);
  return (void *)(executable.dlpi_addr + address);
}

void overwrite_slot(void **slot, Function replacement) {
  void *page = (void *)((uintptr_t)slot & ~((uintptr_t)getpagesize() - 1));
  /* It stays writable, since it may hold variables too. */
  if (mprotect(page, 1, PROT_READ | PROT_WRITE)) stop("cannot attach to KLEE: %s", strerror(errno));
  *(Function *)slot = replacement;
}

Function real_function(const char *name, Function *cache) {
  if (!*cache) *cache = (Function)dlsym(RTLD_NEXT, name);
  if (!*cache) stop("KLEE's libraries have no function %s", name);
  return *cache;
}
