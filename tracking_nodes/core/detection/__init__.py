"""FDA-SSD: a single-shot detector whose heads are chosen by the target's depth."""
