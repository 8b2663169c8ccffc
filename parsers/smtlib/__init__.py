"""SMT-LIB 2, for bit-vectors and arrays."""
