// Expected: VERIFICATION FAILED, as with Z3.
#include <assert.h>
struct point { int x, y; };
struct point nondet_point(void);
int main(void) { struct point p = nondet_point(); assert(p.x != 3); }
