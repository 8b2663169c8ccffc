/* The value of any term under the newest model. KLEE asks only for cells, but Symbiotic's KLEE finds out
   which cells matter by asking for the index of each read. */
#pragma once
#include "../node.h"

Node *evaluate(Node *term); /* a new reference to a constant */
void evaluate_forget(void); /* before the model changes */
