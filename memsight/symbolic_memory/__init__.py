"""The whole MemSight memory model, for symbolic executors. `memsight` exports its public names."""
