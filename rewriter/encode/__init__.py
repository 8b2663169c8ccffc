"""From simplified terms to a solver's: loads, their encodings, and implicit writes."""

# Only the names, so that options are checked without loading the classes. `rewriter.pipeline` has those.
ENCODINGS = ("auto", "tree", "chain", "arrays")
