"""Metrics and benchmarks, which compare results with ground truth and with peers."""
