// Marks two cells of a grid. The first mark lasts, unless -DAPART=0 lets them be one cell.
#include <assert.h>

#ifndef APART
#define APART 1
#endif

unsigned nondet_unsigned(void);

int main(void) {
  int grid[100][100];
  unsigned row = nondet_unsigned(), column = nondet_unsigned(), other = nondet_unsigned();
  __CPROVER_assume(row < 100 && column < 100 && other < 100);
  __CPROVER_assume(!APART || other != row);
  grid[row][column] = 1;
  grid[other][column] = 2;
  assert(grid[row][column] == 1);
}
