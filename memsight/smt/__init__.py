"""`memsight smt`: an SMT-LIB solver that answers each command as it comes."""
