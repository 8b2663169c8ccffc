/* What we need to know of KLEE's own objects, as they lie on x86-64 from KLEE 2.3 on. symbols.c finds the symbols
   by their mangled names, which fix the signatures, and layout.c checks the layouts. */
#pragma once
#include "../node.h"
#include "symbols.h"

/* Each class of expression: its name less "Expr", the whole name's length (for mangling), its operator and its
   number of operands. */
#define CLASSES(X) \
  X(Constant, 12, OP_CONST, 0) X(NotOptimized, 16, OP_TYPE, 1) X(Read, 8, OP_READ, 1) \
  X(Select, 10, OP_ITE, 3) X(Concat, 10, OP_CONCAT, 2) X(Extract, 11, OP_EXTRACT, 1) \
  X(ZExt, 8, OP_ZEXT, 1) X(SExt, 8, OP_SEXT, 1) X(Not, 7, OP_NOT, 1) \
  X(Add, 7, OP_ADD, 2) X(Sub, 7, OP_SUB, 2) X(Mul, 7, OP_MUL, 2) \
  X(UDiv, 8, OP_UDIV, 2) X(SDiv, 8, OP_SDIV, 2) X(URem, 8, OP_UREM, 2) \
  X(SRem, 8, OP_SREM, 2) X(And, 7, OP_AND, 2) X(Or, 6, OP_OR, 2) \
  X(Xor, 7, OP_XOR, 2) X(Shl, 7, OP_SHL, 2) X(LShr, 8, OP_LSHR, 2) \
  X(AShr, 8, OP_ASHR, 2) X(Eq, 6, OP_EQ, 2) X(Ult, 7, OP_ULT, 2) \
  X(Ule, 7, OP_ULE, 2) X(Slt, 7, OP_SLT, 2) X(Sle, 7, OP_SLE, 2)

/* Without a required symbol KLEE keeps its chain. An optional one that is missing has the address NULL. */
enum { OPTIONAL, REQUIRED };
#define SYMBOLS(X) \
  X(SOLVER_VTABLE, REQUIRED, "_ZTV17IndependentSolver") \
  X(COMPUTE_VALIDITY, REQUIRED, "_ZN17IndependentSolver15computeValidityERKN4klee5QueryERNS0_6Solver8ValidityE") \
  X(COMPUTE_TRUTH, REQUIRED, "_ZN17IndependentSolver12computeTruthERKN4klee5QueryERb") \
  X(COMPUTE_VALUE, REQUIRED, "_ZN17IndependentSolver12computeValueERKN4klee5QueryERNS0_3refINS0_4ExprEEE") \
  X(COMPUTE_INITIAL_VALUES, REQUIRED, "_ZN17IndependentSolver20computeInitialValuesERKN4klee5QueryERKSt6vectorIPKNS0_5ArrayESaIS7_EERS4_IS4_IhSaIhEESaISD_EERb") \
  X(NEW_EQUALITY, OPTIONAL, "_ZN4klee6EqExpr6createERKNS_3refINS_4ExprEEES5_") \
  X(PIN_COUNTER, OPTIONAL, "_ZN4klee5stats19instructionRealTimeE") \
  X(SET_TIMEOUT, REQUIRED, "_ZN17IndependentSolver20setCoreSolverTimeoutEN4klee4time4SpanE") \
  X(GET_WIDTH, REQUIRED, "_ZNK4klee8ReadExpr8getWidthEv") \
  X(GET_KID, REQUIRED, "_ZNK4klee8ReadExpr6getKidEj") \
  X(DELETE, REQUIRED, "_ZN4klee8ReadExprD0Ev") \
  X(CONSTANT_FROM_MEMORY, REQUIRED, "_ZN4klee12ConstantExpr10fromMemoryEPvj") \
  X(ADD_TO_STATISTIC, REQUIRED, "_ZN4klee9StatisticpLEm") \
  X(QUERY_TIME, REQUIRED, "_ZN4klee5stats9queryTimeE") \
  X(SOLVER_QUERIES, REQUIRED, "_ZN4klee5stats13solverQueriesE") \
  X(VALID_QUERIES, REQUIRED, "_ZN4klee5stats12queriesValidE") \
  X(INVALID_QUERIES, REQUIRED, "_ZN4klee5stats14queriesInvalidE") \
  X(MUST_BE_TRUE, REQUIRED, "_ZN4klee6Solver10mustBeTrueERKNS_5QueryERb") \
  X(COUNT_CONSTRAINTS, REQUIRED, "_ZNK4klee13ConstraintSet4sizeEv") \
  X(REBUILD, OPTIONAL, "_ZNK4klee8ReadExpr7rebuildEPNS_3refINS_4ExprEEE") \
  X(COMPARE, OPTIONAL, "_ZNK4klee4Expr7compareERKS0_") \
  X(PUSH_CONSTRAINT, OPTIONAL, "_ZN4klee13ConstraintSet9push_backERKNS_3refINS_4ExprEEE") \
  X(SIMPLIFY_EXPR, OPTIONAL, "_ZN4klee17ConstraintManager12simplifyExprERKNS_13ConstraintSetERKNS_3refINS_4ExprEEE") \
  X(ADD_CONSTRAINT, OPTIONAL, "_ZN4klee17ConstraintManager13addConstraintERKNS_3refINS_4ExprEEE") \
  X(GET_STATUS, OPTIONAL, "_ZN17IndependentSolver22getOperationStatusCodeEv") \
  X(EXECUTE_ALLOC, OPTIONAL, "_ZN4klee8Executor12executeAllocERNS_14ExecutionStateENS_3refINS_4ExprEEEbPNS_12KInstructionEbPKNS_11ObjectStateEm")

#define CLASS_NAME(class, length, op, arity) class##_VTABLE,
#define SYMBOL_NAME(symbol, need, mangled) symbol,
enum { CLASSES(CLASS_NAME) CLASS_COUNT, LAST_CLASS = CLASS_COUNT - 1, SYMBOLS(SYMBOL_NAME) SYMBOL_COUNT };

extern KleeSymbol klee_symbols[SYMBOL_COUNT];

/* One of KLEE's functions, given its result's and its parameters' types. */
#define KLEE_FUNCTION(symbol, result, ...) ((result (*)(__VA_ARGS__))klee_symbols[symbol].address)

/* KLEE's own function, in whose place ours stands. */
#define KLEES(function, symbol) ((__typeof__(&function))klee_symbols[symbol].address)

/* An object's pointer to its vtable points past two words of that. */
static inline void **methods_of(int vtable) { return (void **)klee_symbols[vtable].address + 2; }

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
  uint32_t hash;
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

typedef VECTOR(KleeExpr *) KleeConstraints;

static inline size_t count_of(const KleeConstraints *constraints) {
  return (size_t)(constraints->end - constraints->begin);
}

static inline bool is_constant_expr(const KleeExpr *expr) { return expr->methods == methods_of(Constant_VTABLE); }

typedef struct {
  const KleeConstraints *constraints;
  KleeExpr *goal;
} KleeQuery;
