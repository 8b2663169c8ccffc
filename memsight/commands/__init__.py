"""One module per subcommand, loaded when it is called."""
