"""`bench slam`: trajectory errors, loops and place recognition."""
