"""A corridor with walkers, and a robot that obeys `cmd_vel`."""
