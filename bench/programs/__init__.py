"""The C programs of the benchmarks."""
