"""KQuery, the language of KLEE and kleaver."""
