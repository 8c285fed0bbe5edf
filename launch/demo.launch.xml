<?xml version="1.0"?>
<!-- The suite in the simulated room, lap after lap. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/demo.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="true" description="Follow /clock."/>
  <arg name="rviz" default="true" description="Open RViz."/>
  <arg name="image" default="image" description="Image or CompressedImage topic."/>
  <arg name="detections" default="detections" description="Boxes from any detector."/>
  <arg name="camera_info" default="camera_info" description="By default, found beside the image."/>
  <arg name="depth" default="depth" description="Depth registered to the image, for RGB-D."/>
  <arg name="right_image" default="right/image" description="The right image, for stereo."/>
  <arg name="right_camera_info" default="right/camera_info"
       description="By default, found beside the right image."/>
  <arg name="points" default="points" description="PointCloud2 topic of a 3D LiDAR."/>
  <arg name="scan" default="scan" description="LaserScan topic, used if there are no points."/>
  <arg name="scan2" default="scan2" description="A second scanner, for gesture."/>
  <arg name="imu" default="imu/data_raw" description="Imu topic."/>
  <arg name="initialpose" default="initialpose"
       description="Roughly where the robot is in the map."/>
  <arg name="fusion" default="true" description="Run fusion."/>
  <arg name="visual_odometry" default="true" description="Run visual_odometry."/>
  <arg name="loop_closure" default="true"
       description="Run loop_closure, which needs visual_odometry."/>
  <arg name="laser_slam" default="false" description="Run laser_slam in place of loop_closure."/>
  <arg name="gesture" default="false" description="Run gesture; the room has no hands."/>
  <arg name="loop" default="true" description="Play again and again."/>

  <include file="$(find-pkg-share tracking_nodes)/launch/replay.launch.xml">
    <arg name="bag" value="sim:room"/>
  </include>
</launch>
