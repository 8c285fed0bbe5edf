<?xml version="1.0"?>
<!-- A stereo camera and a 3D LiDAR. It takes every argument of robot.launch.xml. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/stereo_lidar.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="image" default="stereo/left/image_rect" description="The left image."/>
  <arg name="gesture" default="false" description="Run gesture."/>

  <include file="$(find-pkg-share tracking_nodes)/launch/robot.launch.xml"/>
</launch>
