"""`memsight hunt`: many runs of KLEE, steered towards bugs."""
