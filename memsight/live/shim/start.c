/* What runs before KLEE's `main`. */
#include <string.h>

#include "direct/chain.h"
#include "direct/manager.h"
#include "run.h"
#include "settings.h"
#include "stp/forking.h"
#include "stp/stp.h"
#include "z3/z3.h"

__attribute__((constructor)) static void start(void) {
  read_settings();
  run_attach();
  bool on_z3 = settings.front_end && !strcmp(settings.front_end, "z3");
  if (!on_z3 && !settings.plain_fork) forking_attach();
  /* With no front end named, the shim is linked into the program and is called directly. */
  if (settings.front_end && !(on_z3 ? z3_attach() : stp_attach()))
    stop("cannot attach to KLEE: its calls of the solver were not found");
  if (settings.replaces_chain && chain_attach()) manager_attach();
}
