"""The offline runner, its result files and the report."""
