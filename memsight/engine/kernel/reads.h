/* Propagation through whatever is looked up: maps, tables and arrays. Each is false if no value is left. */
#pragma once
#include "problem.h"

/* Keeps the values of a pivot at which `gate`, which is a MAP of it or the pivot itself, can be as it is. */
bool narrow_domain(Problem *problem, int pivot, int gate);

/* A MAP's range, from its pivot's domain. */
bool derive_map(Problem *problem, int gate);

/* Narrows a LOOKUP or SELECT and its index, each by the other. */
bool narrow_read(Problem *problem, int gate);

/* Makes all that read one cell of a base array agree. */
bool narrow_cells(Problem *problem, int array);
