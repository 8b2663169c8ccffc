/* From KLEE's expressions to held nodes. Each is read once: we keep a reference, so its address keeps its meaning. */
#pragma once
#include "klee.h"

/* These return NULL from the first time that an object has not been laid out as we expect. */
Node *translate(KleeExpr *expr);
Node *translate_query(const KleeQuery *query, Nodes *path); /* its goal; `path` gets its constraints */

const Node *known_array(const KleeArray *array); /* NULL if nothing has read it */

size_t translate_bytes(void); /* about what it keeps alive, apart from the nodes */
void translate_forget(void);
