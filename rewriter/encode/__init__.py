"""The encodings of a read, and the way to a solver's terms."""

# Each is the module of that name in this folder, whose `create` returns an `Encoding`.
ENCODINGS = ("auto", "tree", "chain", "arrays")
