# A RealSense D4xx and a planar scanner on an indoor robot; realsense_scanner.launch.xml uses it.
# Start the camera with depth aligned to colour:
#   ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true enable_sync:=true \
#       enable_gyro:=true enable_accel:=true unite_imu_method:=2
# TF must join camera_link and the scanner to the robot: through a URDF, or mounts_file.

/**/visual_odometry:
  ros__parameters:
    mode: rgbd  # Never falls back on one camera without scale.

/**/fusion:
  ros__parameters:
    min_range: 0.2  # Just outside the robot's own body.
    max_range: 8.0
    max_length: 2.5  # What is longer is a wall.

/**/dense_map:
  ros__parameters:
    sensor: rgbd
    max_height: 1.2  # Just above the robot.

/**/gesture:
  ros__parameters:
    sensors: camera  # The scanner sees legs, not a wall.
