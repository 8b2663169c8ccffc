"""Whole runs of KLEE, stock beside ours: `memsight compare`, and the runner that the benchmarks share."""
