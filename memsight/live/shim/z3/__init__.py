"""The shim's front end for KLEE's Z3 back end."""
