"""`follower` behind `fusion`, in closed loop."""
