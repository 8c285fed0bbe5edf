"""Metrics and benchmarks: the only code that reads ground truth."""
