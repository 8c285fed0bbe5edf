"""`bench laser`: relation errors on real logs, and simulated floors."""
