"""The ways of answering a part. The scheduler calls them, and none calls another."""

# All but the solver have a switch. They stand in the order in which a query meets them.
SHORTCUTS = ("split", "cache", "bytes", "propagate", "repair", "branch", "sweep", "linear", "free")
IN_KERNEL = ("propagate", "repair", "branch", "sweep")  # in the order of their numbers there
