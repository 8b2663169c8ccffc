"""The solver daemon and its client. docs/server.md defines both protocols."""
