"""The C sources of the library that stands in for STP inside KLEE. `attaching/build.py` compiles them."""
