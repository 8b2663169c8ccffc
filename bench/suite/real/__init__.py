"""`python -m bench real`: whole runs of KLEE on real programs. See docs/development.md."""
