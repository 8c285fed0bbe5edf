"""The executables, and the nodes that do more than publish a capability's outputs."""
