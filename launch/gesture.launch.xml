<?xml version="1.0"?>
<!-- Finds hands and their gestures. An argument left empty keeps the value in params_file. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="clock" default="/clock" description="The topic of simulated time."/>
  <arg name="fixed_frame" default="laser" description="RViz's: the first scanner's frame."/>
  <arg name="scan" default="scan" description="LaserScan topic of the scanner at the wall."/>
  <arg name="scan2" default="scan2" description="A second scanner in the same plane."/>
  <arg name="image" default="image" description="Image or CompressedImage topic."/>
  <arg name="camera_info" default="camera_info" description="By default, found beside the image."/>
  <arg name="camera_info_file" default="" description="Calibration YAML, in place of camera_info."/>
  <arg name="mirrored" default="" description="true if the picture is flipped left to right."/>

  <node pkg="tracking_nodes" exec="gesture" name="gesture" namespace="$(var namespace)"
        output="screen">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="camera_info.file" value="$(var camera_info_file)" type="str"/>
    <param name="mirrored" value="$(var mirrored)" type="str"/>
    <remap from="scan" to="$(var scan)"/>
    <remap from="scan2" to="$(var scan2)"/>
    <remap from="image" to="$(var image)"/>
    <remap from="camera_info" to="$(var camera_info)"/>
    <remap from="/clock" to="$(var clock)"/>
    <remap from="/tf" to="tf"/>
    <remap from="/tf_static" to="tf_static"/>
  </node>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)">
    <arg name="view" value="gesture"/>
  </include>
</launch>
