"""Whole runs of KLEE, stock beside ours: `memsight compare`, and the runner that `bench.real` shares."""
