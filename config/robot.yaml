# The defaults of the parameters that are changed most. Copy this file and pass it as params_file,
# or to `tracking-nodes replay --params`. The pages in docs/ list every parameter.
# `/**/` makes a section apply under any namespace.

/**/tracker:
  ros__parameters:
    algorithm: auto
    redetect: true
    # initial_box: [129, 80, 64, 78]
    detection_label: ""
    detection_score: 0.5
    detection_targets: 1
    uncertain_below: 0.65
    lost_below: 0.45
    image:
      reliability: auto

/**/multi_tracker:
  ros__parameters:
    start_score: 0.5
    max_age: 3.0

/**/fusion:
  ros__parameters:
    fixed_frame: ""
    min_range: 0.3
    max_range: 40.0
    min_height: 0.2
    max_height: 2.5
    voxel_size: 0.1
    detection_score: 0.3

/**/visual_odometry:
  ros__parameters:
    mode: auto
    images: auto
    odom_frame: odom
    base_frame: ""
    publish_tf: auto
    camera_info:
      file: ""

/**/lidar_odometry:
  ros__parameters:
    min_range: 0.5
    odom_frame: odom
    base_frame: ""
    publish_tf: auto

/**/loop_closure:
  ros__parameters:
    map_file: ""
    localise: false
    map_frame: map
    publish_tf: true
    post_date: 0.2

/**/motion_detector:
  ros__parameters:
    method: background
    compensate: true
    threshold: 12.0
    min_area: 0.0005
    absorb_after: 15.0

/**/gesture:
  ros__parameters:
    sensors: both
    mirrored: false
    camera_faces: user
    scan_heading: auto
    scan_faces: auto
    max_range: 4.0
    shortest_swipe: 0.25

/**/touch:
  ros__parameters:
    screen_file: ~/.ros/tracking_nodes/screen.yaml
    tuio: false
    tuio_host: 127.0.0.1
    tuio_port: 3333
    mouse: false

/**/detector:
  ros__parameters:
    model: ""  # `coco`, a hub's name or an ONNX file. Empty is the demo's sign and pad.

/**/target_locator:
  ros__parameters:
    shape: parallelogram
    size: ""  # In metres, such as [0.4, 0.3].
    picture: ""
    fixed_frame: ""

/**/laser_slam:
  ros__parameters:
    algorithm: graph
    resolution: 0.05
    max_range: 30.0
    map_file: ""

/**/dense_map:
  ros__parameters:
    sensor: auto
    resolution: 0.05
    min_height: 0.1
    max_height: 1.8  # Just above the robot.

/**/attitude:
  ros__parameters:
    gyro_delay: 0.002  # The lag of the IMU's own low-pass filter, in seconds.

/**/sky:
  ros__parameters:
    mode: auto
    max_speed: 30.0  # Pixels a frame, across the image.

/**/tf_tree:
  ros__parameters:
    mounts_file: ""
    stale_after: 2.0
