"""Operators, interned terms, the query, and plain evaluation."""
