"""`--verify-background`: a second solver checks `unsat` answers while KLEE goes on."""
