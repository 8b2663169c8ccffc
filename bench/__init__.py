"""Running configurations side by side, statistics and the report."""
