/* Propagation through whatever is looked up: functions of one byte, tables and arrays. */
#pragma once
#include "problem.h"

/* Both are false if no value is left. */

/* Narrows a MAP, LOOKUP or SELECT and its index, each by the other. */
bool narrow_read(Problem *problem, int gate);

/* Makes an input byte's domain and its facts agree. */
bool narrow_domain(Problem *problem, int gate);
