<?xml version="1.0"?>
<!-- A RealSense and a planar scanner. It takes every argument of robot.launch.xml. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/realsense_scanner.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="image" default="camera/camera/color/image_raw" description="The colour image."/>
  <arg name="depth" default="camera/camera/aligned_depth_to_color/image_raw"
       description="Depth, aligned to it."/>
  <arg name="imu" default="camera/camera/imu" description="Imu topic, if the camera has one."/>

  <include file="$(find-pkg-share tracking_nodes)/launch/robot.launch.xml"/>
</launch>
