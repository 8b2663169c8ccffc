/* What we need to know of KLEE's own objects, as they lie on x86-64 from KLEE 2.3 on. The launcher finds the
   symbols by their mangled names, which fix the signatures, and translate.c checks each layout on first use. */
#pragma once
#include "../node.h"

/* The vtable of each class of expression, its operator and its number of operands. */
#define CLASSES(X)                                                                                          \
  X(Constant, OP_CONST, 0) X(NotOptimized, OP_TYPE, 1) X(Read, OP_READ, 1) X(Select, OP_ITE, 3)             \
  X(Concat, OP_CONCAT, 2) X(Extract, OP_EXTRACT, 1) X(ZExt, OP_ZEXT, 1) X(SExt, OP_SEXT, 1) X(Not, OP_NOT, 1) \
  X(Add, OP_ADD, 2) X(Sub, OP_SUB, 2) X(Mul, OP_MUL, 2) X(UDiv, OP_UDIV, 2) X(SDiv, OP_SDIV, 2)             \
  X(URem, OP_UREM, 2) X(SRem, OP_SREM, 2) X(And, OP_AND, 2) X(Or, OP_OR, 2) X(Xor, OP_XOR, 2)               \
  X(Shl, OP_SHL, 2) X(LShr, OP_LSHR, 2) X(AShr, OP_ASHR, 2) X(Eq, OP_EQ, 2) X(Ult, OP_ULT, 2)               \
  X(Ule, OP_ULE, 2) X(Slt, OP_SLT, 2) X(Sle, OP_SLE, 2)

#define SYMBOLS(X)                                                                                        \
  X(SOLVER_VTABLE, "_ZTV17IndependentSolver")                                                             \
  X(COMPUTE_VALIDITY, "_ZN17IndependentSolver15computeValidityERKN4klee5QueryERNS0_6Solver8ValidityE")    \
  X(COMPUTE_TRUTH, "_ZN17IndependentSolver12computeTruthERKN4klee5QueryERb")                              \
  X(COMPUTE_VALUE, "_ZN17IndependentSolver12computeValueERKN4klee5QueryERNS0_3refINS0_4ExprEEE")          \
  X(COMPUTE_INITIAL_VALUES, "_ZN17IndependentSolver20computeInitialValuesERKN4klee5QueryERKSt6vectorIPKNS0_5ArrayESaIS7_EERS4_IS4_IhSaIhEESaISD_EERb") \
  X(SET_TIMEOUT, "_ZN17IndependentSolver20setCoreSolverTimeoutEN4klee4time4SpanE")                        \
  X(GET_WIDTH, "_ZNK4klee8ReadExpr8getWidthEv")                                                           \
  X(GET_KID, "_ZNK4klee8ReadExpr6getKidEj")                                                               \
  X(DELETE, "_ZN4klee8ReadExprD0Ev")                                                                      \
  X(CONSTANT_FROM_MEMORY, "_ZN4klee12ConstantExpr10fromMemoryEPvj")                                       \
  X(ADD_TO_STATISTIC, "_ZN4klee9StatisticpLEm")                                                           \
  X(QUERY_TIME, "_ZN4klee5stats9queryTimeE")                                                              \
  X(SOLVER_QUERIES, "_ZN4klee5stats13solverQueriesE")                                                     \
  X(VALID_QUERIES, "_ZN4klee5stats12queriesValidE")                                                       \
  X(INVALID_QUERIES, "_ZN4klee5stats14queriesInvalidE")

#define CLASS_NAME(name, op, arity) name##_VTABLE,
#define SYMBOL_NAME(name, mangled) name,
enum { CLASSES(CLASS_NAME) CLASS_COUNT, LAST_CLASS = CLASS_COUNT - 1, SYMBOLS(SYMBOL_NAME) SYMBOL_COUNT };

extern void *klee_symbols[SYMBOL_COUNT];

/* An object's pointer to its vtable points past two words of that. */
static inline void **methods_of(int vtable) { return (void **)klee_symbols[vtable] + 2; }

#define VECTOR(type) \
  struct {           \
    __typeof__(type) *begin, *end, *room; \
  }

typedef struct KleeExpr KleeExpr;

typedef struct {
  const char *name;
  size_t name_size;
  char short_name[16];
  uint32_t size, domain, range;
  VECTOR(KleeExpr *) constants;
} KleeArray;

typedef struct KleeUpdate {
  uint32_t hash;
  struct KleeUpdate *next;
  KleeExpr *index, *value;
  uint32_t references, size;
} KleeUpdate;

struct KleeExpr {
  void **methods;
  uint32_t references, hash;
  union {
    KleeExpr *kids[3];
    struct {
      union {
        uint64_t value, *words;
      };
      uint32_t width;
    } constant;
    struct {
      KleeArray *root;
      KleeUpdate *head;
      KleeExpr *index;
    } read;
    struct {
      uint32_t width;
      KleeExpr *kids[2];
    } concat;
    struct {
      KleeExpr *whole;
      uint32_t offset, width;
    } extract;
  };
};

typedef struct {
  const VECTOR(KleeExpr *) *constraints;
  KleeExpr *goal;
} KleeQuery;
