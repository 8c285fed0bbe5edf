tracking_nodes_screen: 1
frame: laser
top_left:
- 0.1
- -1.5
top_right:
- 0.1
- 1.5
bottom_right:
- 1.8
- 1.5
bottom_left:
- 1.8
- -1.5
