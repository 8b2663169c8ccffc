"""Answers the queries of an incremental SMT-LIB script by what changes from one to the next."""
