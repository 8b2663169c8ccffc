"""Text in and out: files, logs, KQuery, SMT-LIB and pySMT formulas."""
