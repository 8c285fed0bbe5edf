"""What every node shares: parameters, inputs, TF, diagnostics, start and stop."""
