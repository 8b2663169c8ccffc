"""`memsight bench`: its tasks, who runs them, and the folder that stores them."""
