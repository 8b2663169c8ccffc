"""The MemSight memory: the record store, its interval tree, and the replay of stores into it."""
