"""The benchmark of `memsight hunt`."""
