/* Before KLEE reads an object at a symbolic index, it *flushes* it: it adds a write for each byte, in ascending
   order. Over a constant array, such a list becomes one new constant array, with writes for just the symbolic
   values. Otherwise each byte would be a node here, and a term in the server. */
#pragma once
#include "klee.h"

/* Whether the list, from this write down, is one to be folded. That depends only on what is in it. */
bool is_flush(const KleeUpdate *newest, const KleeArray *array);

/* A held array with the list's constant values. Two lists get the same one just if they have the same root and
   differ in nothing but their symbolic values. The lists must live until `flush_forget`. */
Node *flushed_array(const KleeUpdate *newest, const KleeArray *array, const Node *root);

size_t flush_bytes(void);
void flush_forget(void);
