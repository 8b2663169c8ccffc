"""A campaign's statistics, tables and page."""
