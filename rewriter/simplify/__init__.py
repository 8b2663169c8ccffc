"""The simplifier and its rules, and the narrowing of indices by a query's bounds."""
