/* KLEE's first context is its solver's, and that one is ours. It makes others to print a query
   (--write-cvcs) or to check our answers (--debug-crosscheck-core-solver), and they are the real Z3's. */
#include "../redirect.h"
#include "z3.h"

static Context ours;

static Context make_context(Config config) {
  return ours ? REAL(Z3_mk_context_rc)(config) : (ours = Z3_mk_context_rc(config));
}

#define CREATOR(name)
#define FUNCTION(name, result, parameters, arguments) \
  static result route_##name parameters { return context == ours ? name arguments : REAL(name) arguments; }
#include "functions.h"
#undef CREATOR
#undef FUNCTION

static const Redirect FUNCTIONS[] = {
#define CREATOR(name) REDIRECT(name, make_context),
#define FUNCTION(name, result, parameters, arguments) REDIRECT(name, route_##name),
#include "functions.h"
};

bool z3_attach(void) { return redirect(FUNCTIONS, COUNT(FUNCTIONS)); }
