"""The C sources of the library that stands in for the solvers inside KLEE."""
