"""`bench attitude`: orientation errors, beside VQF."""
