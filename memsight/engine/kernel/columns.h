/* Evaluation of one gate on a block of tuples, one in each lane. */
#pragma once
#include "problem.h"

enum { BLOCK = 128 };

/* Each operand is a column of `count` values. */
void column_apply(const Gate *gate, Word *restrict result, const Word *a, const Word *b, const Word *c,
                  int count);

/* Clears `alive` where the value is outside the range. Returns how many lanes are left alive. */
int column_filter(Range range, unsigned width, const Word *values, Word *restrict alive, int count);

void column_fill(Word *column, Word value, int count);

/* Where `index` is `place`, the result is `value`, and the lane is no longer `open`. */
void column_overwrite(Word *restrict result, Word *restrict open, const Word *index, const Word *place,
                      const Word *value, int count);
