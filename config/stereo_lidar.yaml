# A rectified stereo pair and a 3D LiDAR on an outdoor vehicle; stereo_lidar.launch.xml uses it.
# The right image and both calibrations are found from the left image's topic.
# `tracking-nodes calibrate lidar-camera` writes the mount between the two into mounts_file.

/**/visual_odometry:
  ros__parameters:
    mode: stereo  # Never falls back on one camera without scale.

/**/lidar_odometry:
  ros__parameters:
    min_range: 1.5  # Just outside the vehicle's own body.

/**/fusion:
  ros__parameters:
    min_range: 1.5  # Just outside the vehicle's own body.
    max_range: 60.0
    max_height: 3.5

/**/dense_map:
  ros__parameters:
    sensor: lidar  # The left camera colours the cloud.
    resolution: 0.1
    min_height: 0.15  # Grass is no obstacle.
    max_height: 2.5  # Just above the vehicle.
    min_range: 1.5
