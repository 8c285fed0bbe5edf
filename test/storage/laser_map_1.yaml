mode: trinary
resolution: 0.2
origin:
- -2.4
- -1.8
- 0.0
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
image: laser_map_1.pgm
