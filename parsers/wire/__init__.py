"""The nodes that the KLEE shim sends. docs/server.md defines them."""
