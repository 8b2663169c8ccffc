"""The project's own benchmarks, which `python -m bench NAME` runs."""
