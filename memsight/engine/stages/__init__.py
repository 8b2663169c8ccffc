"""The chain that a query passes down: each shortcut answers what it can and hands on the rest."""

# Each shortcut's module in this folder and its class, in the order in which a query meets them.
SHORTCUTS = {
    "bytes": ("byte_domains", "ByteDomains"),
    "split": ("independence", "Independence"),
    "cache": ("cache", "Cache"),
    "propagate": ("kernel", "Propagation"),
    "branch": ("kernel", "Branching"),
    "sweep": ("kernel", "Sweep"),
    "deepen": ("kernel", "Deepening"),
    "ranges": ("range_check", "RangeCheck"),
    "enumerate": ("enumeration", "Enumeration"),
    "repair": ("repair", "Repair"),
    "linear": ("linear", "Linear"),
    "free": ("free_terms", "FreeTerms"),
}
