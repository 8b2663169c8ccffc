"""One adapter per solver, behind one interface."""
