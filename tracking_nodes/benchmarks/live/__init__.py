"""`bench live`: CPU, memory and latency of real nodes over DDS."""
