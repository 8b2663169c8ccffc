#include "symbols.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../redirect.h"

typedef struct {
  const char *name;
  KleeSymbol *symbol;
  bool is_seen;
} Entry;

static int by_name(const void *a, const void *b) { return strcmp(((const Entry *)a)->name, ((const Entry *)b)->name); }

static void match(const ElfW(Sym) *symbol, const char *name, Entry *index, size_t count) {
  Entry *entry = bsearch(&(Entry){.name = name}, index, count, sizeof *index, by_name);
  if (!entry || symbol->st_shndx == SHN_UNDEF) return;
  entry->symbol->address = entry->is_seen ? NULL : executable_address(symbol->st_value);
  entry->symbol->size = symbol->st_size;
  entry->is_seen = true;
}

static bool fits(size_t start, size_t length, size_t size) { return start <= size && length <= size - start; }

/* The loader does not read the sections, so a program runs even if they are cut off. */
static void match_all(const char *file, size_t size, Entry *index, size_t count) {
  const ElfW(Ehdr) *header = (const void *)file;
  if (!fits(header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr)), size)) return;
  const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
  for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
    if (table->sh_type != SHT_SYMTAB || table->sh_link >= header->e_shnum) continue;
    const ElfW(Shdr) *names = &sections[table->sh_link];
    if (!fits(table->sh_offset, table->sh_size, size) || !fits(names->sh_offset, names->sh_size, size)) continue;
    const ElfW(Sym) *symbols = (const void *)(file + table->sh_offset);
    for (size_t at = 0; at < table->sh_size / sizeof *symbols; at++)
      if (symbols[at].st_name < names->sh_size)
        match(&symbols[at], file + names->sh_offset + symbols[at].st_name, index, count);
  }
}

bool find_symbols(KleeSymbol *wanted, size_t count) {
  int descriptor = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
  char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (file == MAP_FAILED) return false;
  Entry index[count];
  for (size_t at = 0; at < count; at++) index[at] = (Entry){wanted[at].name, &wanted[at], false};
  qsort(index, count, sizeof *index, by_name);
  match_all(file, size, index, count);
  munmap(file, size);
  for (size_t at = 0; at < count; at++)
    if (wanted[at].is_required && !wanted[at].address) return false;
  return true;
}
