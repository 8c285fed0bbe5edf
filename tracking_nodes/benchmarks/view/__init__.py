"""How soon the viewer shows a long recording."""
