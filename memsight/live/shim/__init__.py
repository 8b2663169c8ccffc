"""The C sources of the library that stands in for STP inside KLEE. `memsight.live.attaching.build` compiles them."""
