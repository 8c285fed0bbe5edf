"""`bench speed`: every capability as a whole process, through each interface, beside its peer."""
