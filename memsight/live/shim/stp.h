/* The functions of STP's C interface that KLEE calls. Any other would hand our handles to the real STP, so
   the launcher reads this list and refuses a KLEE that needs more. */
#pragma once
#include "support.h"

typedef void *VC;
typedef struct Node *Expr;
typedef struct Node *Type;

#define UNUSED_VC VC vc __attribute__((unused))

EXPORT VC vc_createValidityChecker(void);
EXPORT void vc_Destroy(VC vc);
EXPORT void vc_setInterfaceFlags(VC vc, int flag, int value);
EXPORT void make_division_total(VC vc);
EXPORT void vc_registerErrorHandler(void (*handler)(const char *));
EXPORT bool vc_useMinisat(VC vc);
EXPORT bool vc_useSimplifyingMinisat(VC vc);
EXPORT bool vc_useCryptominisat(VC vc);
EXPORT bool vc_useRiss(VC vc);
EXPORT bool vc_isUsingMinisat(VC vc);
EXPORT bool vc_isUsingSimplifyingMinisat(VC vc);
EXPORT bool vc_isUsingCryptominisat(VC vc);
EXPORT bool vc_isUsingRiss(VC vc);

EXPORT Type vc_boolType(VC vc);
EXPORT Type vc_bvType(VC vc, int width);
EXPORT Type vc_arrayType(VC vc, Type index, Type value);
EXPORT Expr vc_varExpr(VC vc, const char *name, Type type);
EXPORT Expr vc_trueExpr(VC vc);
EXPORT Expr vc_falseExpr(VC vc);
EXPORT Expr vc_bvConstExprFromInt(VC vc, int width, unsigned value);
EXPORT Expr vc_bvConstExprFromLL(VC vc, int width, unsigned long long value);
EXPORT Expr vc_notExpr(VC vc, Expr a);
EXPORT Expr vc_andExpr(VC vc, Expr a, Expr b);
EXPORT Expr vc_orExpr(VC vc, Expr a, Expr b);
EXPORT Expr vc_iffExpr(VC vc, Expr a, Expr b);
EXPORT Expr vc_iteExpr(VC vc, Expr condition, Expr then, Expr otherwise);
EXPORT Expr vc_eqExpr(VC vc, Expr a, Expr b);
EXPORT Expr vc_bvLtExpr(VC vc, Expr a, Expr b);
EXPORT Expr vc_bvLeExpr(VC vc, Expr a, Expr b);
EXPORT Expr vc_sbvLtExpr(VC vc, Expr a, Expr b);
EXPORT Expr vc_sbvLeExpr(VC vc, Expr a, Expr b);
EXPORT Expr vc_bvPlusExpr(VC vc, int width, Expr a, Expr b);
EXPORT Expr vc_bvMinusExpr(VC vc, int width, Expr a, Expr b);
EXPORT Expr vc_bvMultExpr(VC vc, int width, Expr a, Expr b);
EXPORT Expr vc_bvDivExpr(VC vc, int width, Expr a, Expr b);
EXPORT Expr vc_bvModExpr(VC vc, int width, Expr a, Expr b);
EXPORT Expr vc_sbvDivExpr(VC vc, int width, Expr a, Expr b);
EXPORT Expr vc_sbvRemExpr(VC vc, int width, Expr a, Expr b);
EXPORT Expr vc_bvUMinusExpr(VC vc, Expr a);
EXPORT Expr vc_bvNotExpr(VC vc, Expr a);
EXPORT Expr vc_bvAndExpr(VC vc, Expr a, Expr b);
EXPORT Expr vc_bvOrExpr(VC vc, Expr a, Expr b);
EXPORT Expr vc_bvXorExpr(VC vc, Expr a, Expr b);
EXPORT Expr vc_bvConcatExpr(VC vc, Expr high, Expr low);
EXPORT Expr vc_bvExtract(VC vc, Expr a, int high, int low);
EXPORT Expr vc_bvSignExtend(VC vc, Expr a, int width);
EXPORT Expr vc_readExpr(VC vc, Expr array, Expr index);
EXPORT Expr vc_writeExpr(VC vc, Expr array, Expr index, Expr value);
EXPORT int vc_getBVLength(VC vc, Expr a);
EXPORT void vc_DeleteExpr(Expr a);

EXPORT void vc_push(VC vc);
EXPORT void vc_pop(VC vc);
EXPORT void vc_assertFormula(VC vc, Expr formula);
EXPORT int vc_query(VC vc, Expr goal);
EXPORT Expr vc_getCounterExample(VC vc, Expr read);
EXPORT unsigned getBVUnsigned(Expr constant);
EXPORT void vc_printQueryStateToBuffer(VC vc, Expr goal, char **text, unsigned long *size, int simplify);
