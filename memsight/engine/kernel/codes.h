/* The operators that the kernel knows. */
#pragma once

/* Python looks these up by name. They mean what rewriter/terms/ops.py says, but for four of our own:
   an INPUT is a variable or a base array's cell, a MAP is any function of one term that has few values,
   a LENGTH is the number of bits up to the highest 1, and OTHER is whatever the kernel cannot take. */
#define OPERATORS(X)                                                                                   \
  X(OTHER) X(CONST) X(INPUT) X(MAP) X(NOT) X(EXTRACT) X(ZEXT) X(SEXT) X(LOOKUP) X(LENGTH) X(AND) X(OR) \
  X(XOR) X(ADD) X(SUB) X(MUL) X(UDIV) X(UREM) X(SDIV) X(SREM) X(SHL) X(LSHR) X(ASHR) X(CONCAT) X(EQ)   \
  X(ULT) X(SLT) X(ITE) X(SELECT) X(ARRAY) X(TABLE) X(STORE)
