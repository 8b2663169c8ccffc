/* STP's functions that build terms. */
#include "../node.h"
#include "stp.h"

#define BINARY(name, op, width) \
  Expr name(UNUSED_VC, Expr a, Expr b) { return node_make(op, width, a, b, NULL, 0); }
#define ARITHMETIC(name, op) \
  Expr name(UNUSED_VC, int width, Expr a, Expr b) { return node_make(op, (uint32_t)width, a, b, NULL, 0); }

/* KLEE fills a constant array by writes, and deletes each write's base at once. */
static Node *newest_write;

BINARY(vc_andExpr, OP_AND, BOOL)
BINARY(vc_orExpr, OP_OR, BOOL)
BINARY(vc_iffExpr, OP_EQ, BOOL)
BINARY(vc_eqExpr, OP_EQ, BOOL)
BINARY(vc_bvLtExpr, OP_ULT, BOOL)
BINARY(vc_bvLeExpr, OP_ULE, BOOL)
BINARY(vc_sbvLtExpr, OP_SLT, BOOL)
BINARY(vc_sbvLeExpr, OP_SLE, BOOL)
BINARY(vc_bvAndExpr, OP_AND, a->width)
BINARY(vc_bvOrExpr, OP_OR, a->width)
BINARY(vc_bvXorExpr, OP_XOR, a->width)
BINARY(vc_bvConcatExpr, OP_CONCAT, (a->width ? a->width : 1) + (b->width ? b->width : 1))
BINARY(vc_readExpr, OP_READ, 8)
ARITHMETIC(vc_bvPlusExpr, OP_ADD)
ARITHMETIC(vc_bvMinusExpr, OP_SUB)
ARITHMETIC(vc_bvMultExpr, OP_MUL)
ARITHMETIC(vc_bvDivExpr, OP_UDIV)
ARITHMETIC(vc_bvModExpr, OP_UREM)
ARITHMETIC(vc_sbvDivExpr, OP_SDIV)
ARITHMETIC(vc_sbvRemExpr, OP_SREM)

Type vc_boolType(VC vc) { return vc_bvType(vc, BOOL); }

Type vc_bvType(UNUSED_VC, int width) { return node_make(OP_TYPE, (uint32_t)width, NULL, NULL, NULL, 0); }

Type vc_arrayType(UNUSED_VC, Type index, Type value) {
  return node_make(OP_TYPE, value->width, NULL, NULL, NULL, index->width);
}

Expr vc_varExpr(UNUSED_VC, const char *name, Type type) {
  if (type->value != 32 || type->width != 8) stop("KLEE declared something other than an array of bytes");
  return node_array(name);
}

Expr vc_trueExpr(UNUSED_VC) { return node_constant(BOOL, 1); }

Expr vc_falseExpr(UNUSED_VC) { return node_constant(BOOL, 0); }

Expr vc_bvConstExprFromInt(UNUSED_VC, int width, unsigned value) {
  return node_constant((uint32_t)width, value);
}

Expr vc_bvConstExprFromLL(UNUSED_VC, int width, unsigned long long value) {
  return node_constant((uint32_t)width, value);
}

Expr vc_notExpr(VC vc, Expr a) { return vc_bvNotExpr(vc, a); }

Expr vc_bvNotExpr(UNUSED_VC, Expr a) { return node_make(OP_NOT, a->width, a, NULL, NULL, 0); }

Expr vc_bvUMinusExpr(UNUSED_VC, Expr a) {
  Node *zero = node_constant(a->width, 0), *negated = node_make(OP_SUB, a->width, zero, a, NULL, 0);
  node_release(zero);
  return negated;
}

Expr vc_iteExpr(UNUSED_VC, Expr condition, Expr then, Expr otherwise) {
  return node_make(OP_ITE, then->width, condition, then, otherwise, 0);
}

Expr vc_bvExtract(UNUSED_VC, Expr a, int high, int low) {
  return node_make(OP_EXTRACT, (uint32_t)(high - low + 1), a, NULL, NULL, (uint64_t)low);
}

Expr vc_bvSignExtend(UNUSED_VC, Expr a, int width) {
  return node_make((uint32_t)width > a->width ? OP_SEXT : OP_EXTRACT, (uint32_t)width, a, NULL, NULL, 0);
}

Expr vc_writeExpr(UNUSED_VC, Expr array, Expr index, Expr value) {
  return newest_write = node_make(OP_WRITE, 8, array, index, value, 0);
}

/* KLEE asks this of a formula when it shifts a single bit. */
int vc_getBVLength(UNUSED_VC, Expr a) { return a->width == BOOL ? 1 : (int)a->width; }

unsigned getBVUnsigned(Expr constant) { return (unsigned)constant->value; }

void vc_DeleteExpr(Expr a) {
  if (a == newest_write) newest_write = NULL;
  bool is_base = newest_write && newest_write->args[0] == a;
  node_release(a);
  if (is_base) node_absorb_base(newest_write);
}
