"""`python -m bench fuzz`: short C programs on stock KLEE and on MemSight. See docs/development.md."""
