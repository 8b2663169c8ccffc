"""What is known without a solver: ranges, a query's bounds, and narrowing."""
