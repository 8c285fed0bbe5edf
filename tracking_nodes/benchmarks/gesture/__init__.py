"""`bench gesture`: gestures and touches, on real people and at the simulated wall."""
