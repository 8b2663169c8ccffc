"""The shim's front end for KLEE's STP back end."""
