# An example of a mounts file; these are the simulated robot's. Measure your own.
# Each entry is the child's pose in its parent: x ahead, y left, z up, in metres.
version: 1
mounts:
  - parent: base_footprint
    child: base_link
    xyz: [0.0, 0.0, 0.1]
  - parent: base_link
    child: laser
    xyz: [0.05, 0.0, 0.15]
  - parent: base_link
    child: camera_link
    xyz: [0.15, 0.0, 0.6]
    rpy: [0.0, 0.05, 0.2]
  # The same for every camera: its optical frame has z ahead, x right and y down.
  - parent: camera_link
    child: camera_optical_frame
    rpy_degrees: [-90, 0, -90]
