/* STP's settings, none of which applies. KLEE names the SAT solver that it chose, as it names STP itself. */
#include "stp.h"

void vc_setInterfaceFlags(UNUSED_VC, int flag, int value) { (void)flag, (void)value; }
void make_division_total(UNUSED_VC) {}
void vc_registerErrorHandler(void (*handler)(const char *)) { (void)handler; }

static enum { MINISAT, SIMPLIFYING_MINISAT, CRYPTOMINISAT, RISS } chosen;

bool vc_useMinisat(UNUSED_VC) { return chosen = MINISAT, true; }
bool vc_useSimplifyingMinisat(UNUSED_VC) { return chosen = SIMPLIFYING_MINISAT, true; }
bool vc_useCryptominisat(UNUSED_VC) { return chosen = CRYPTOMINISAT, true; }
bool vc_useRiss(UNUSED_VC) { return chosen = RISS, true; }

bool vc_isUsingMinisat(UNUSED_VC) { return chosen == MINISAT; }
bool vc_isUsingSimplifyingMinisat(UNUSED_VC) { return chosen == SIMPLIFYING_MINISAT; }
bool vc_isUsingCryptominisat(UNUSED_VC) { return chosen == CRYPTOMINISAT; }
bool vc_isUsingRiss(UNUSED_VC) { return chosen == RISS; }
