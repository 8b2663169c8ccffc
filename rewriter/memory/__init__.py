"""MemSight: records, the interval tree, store and load, and implicit writes."""
