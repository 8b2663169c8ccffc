"""The ways of answering a part. The scheduler calls them, and none calls another."""

IN_KERNEL = ("propagate", "repair", "branch", "sweep")  # in the order of their numbers there
