/* Keeps KLEE in step with the server when a really forked child has used their connection. */
#pragma once
#include "../wire.h"

void handover_begin(void); /* in KLEE, before it may fork */
void handover_child_starts(bool needs_answer);
void handover_child_ends(Node *goal);
void handover_end(const Nodes *constraints); /* in KLEE, while it still holds the goal */
