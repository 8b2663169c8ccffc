"""The front end that reads KLEE's own expressions. This file only lets its C be packaged."""
