"""The commands' arguments. Nothing heavy is imported here, so that --help is instant."""
