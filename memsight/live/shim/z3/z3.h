/* Z3's C interface, as far as KLEE uses it. */
#pragma once
#include "../node.h"

typedef void *Config, *Context, *Params, *Solver, *Model;
typedef const char *Symbol, *Text;
typedef void (*ErrorHandler)(Context context, int code);
typedef Node *Ast;
typedef uintptr_t Sort; /* Z3's is a pointer, which KLEE only passes on. */

#define UNUSED(declaration) declaration __attribute__((unused))
#define UNUSED_CONTEXT UNUSED(Context context)

#define CREATOR(name) Context name(Config config);
#define FUNCTION(name, result, parameters, arguments) result name parameters;
#define LEFT_TO_Z3(name)
#include "functions.h"
#undef CREATOR
#undef FUNCTION

/* Takes Z3's place in KLEE. False if KLEE calls none of its functions. */
bool z3_attach(void);

/* Z3 keeps its newest result alive until the caller has counted a reference of its own. This does so with
   `node`, whose reference it takes over. */
Ast z3_result(Node *node);

/* Whether the formula only says what a cell of a constant array holds, which that array's node knows. */
bool z3_is_cell_fact(Ast formula);
