"""What is known of a term without a solver: its range, and its values if it reads one byte."""
