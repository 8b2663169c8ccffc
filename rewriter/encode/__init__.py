"""From simplified terms to a solver's: loads, their encodings, and implicit writes."""

# Only the names, so that checking an option does not load the classes, which `rewriter.pipeline` lists.
ENCODINGS = ("auto", "tree", "chain", "arrays")
