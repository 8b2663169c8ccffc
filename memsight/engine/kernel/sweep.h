/* Tries every assignment, one input at a time, and merges those that the rest cannot tell apart.

   After each input there is a set of tuples: the values of the gates that later gates still need. A scanner's
   state or a hash has few values however many bytes went into it, so the sets stay small where the number
   of assignments does not. */
#pragma once
#include "problem.h"

/* The problem has been propagated. It gives up, early, if it would need more than `budget` work. */
Outcome sweep(Problem *problem, uint64_t budget);
