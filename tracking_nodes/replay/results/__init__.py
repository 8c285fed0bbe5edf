"""Each capability's result files and its section of the report."""
