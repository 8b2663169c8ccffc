/* STP's C interface, as far as KLEE uses it. */
#pragma once
#include "../support.h"

typedef void *VC;
typedef struct Node *Expr;
typedef struct Node *Type;

#define UNUSED_VC VC vc __attribute__((unused))

#define FUNCTION(name, result, parameters) result name parameters;
#include "functions.h"
#undef FUNCTION

/* Takes STP's place in KLEE. False if KLEE calls none of its functions. */
bool stp_attach(void);
