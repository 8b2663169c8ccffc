/* From KLEE's expressions to nodes. Each is read once: we hold a reference, so its address keeps its meaning. */
#pragma once
#include "klee.h"

bool translate_start(void); /* false if KLEE's classes are not as we expect */

/* The nodes that these return live until `translate_forget`. */
Node *translate(KleeExpr *expr); /* NULL from the first time that an object has not been as we expect */
Node *negation(Node *formula);
Node *formula_constant(bool value);
const Node *known_array(const KleeArray *array); /* NULL if nothing has read it */

KleeExpr *new_constant(uint64_t value, uint32_t width); /* NULL at a width that KLEE's memory lacks */
void release(KleeExpr *expr);

size_t translate_bytes(void); /* about what it keeps alive */
void translate_forget(void);
