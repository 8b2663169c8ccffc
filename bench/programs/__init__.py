"""C programs for KLEE that need no libc."""
