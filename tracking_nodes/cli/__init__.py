"""The `tracking-nodes` command, one file per subcommand."""
