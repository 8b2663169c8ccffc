/* STP's settings, none of which applies. KLEE then names its SAT solver as "unknown". */
#include "stp.h"

void vc_setInterfaceFlags(UNUSED_VC, int flag, int value) { (void)flag, (void)value; }
void make_division_total(UNUSED_VC) {}
void vc_registerErrorHandler(void (*handler)(const char *)) { (void)handler; }

bool vc_useMinisat(UNUSED_VC) { return true; }
bool vc_useSimplifyingMinisat(UNUSED_VC) { return true; }
bool vc_useCryptominisat(UNUSED_VC) { return true; }
bool vc_useRiss(UNUSED_VC) { return true; }

bool vc_isUsingMinisat(UNUSED_VC) { return false; }
bool vc_isUsingSimplifyingMinisat(UNUSED_VC) { return false; }
bool vc_isUsingCryptominisat(UNUSED_VC) { return false; }
bool vc_isUsingRiss(UNUSED_VC) { return false; }
