// CBMC defines the copy by a lambda for Z3, and by a forall for Bitwuzla.
// Expected: VERIFICATION SUCCESSFUL, as with Z3.
#include <string.h>
#include <assert.h>
unsigned nondet_uint(void);
int main(void) { char from[8], to[8]; unsigned n = nondet_uint(); __CPROVER_assume(n >= 1 && n <= 8); memcpy(to, from, n); assert(to[0] == from[0]); }
