"""`--record`: writes a run's queries as a KQuery log."""
