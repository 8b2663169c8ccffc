"""`memsight bench`: the command, who runs its tasks, and the folder that stores them."""
