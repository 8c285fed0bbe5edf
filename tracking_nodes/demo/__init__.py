"""`tracking-nodes demo`: the nodes on simulated recordings, offline or live, against truth."""
