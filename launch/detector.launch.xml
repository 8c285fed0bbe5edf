<?xml version="1.0"?>
<!-- Finds known targets in a camera. An argument left empty keeps the value in params_file. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="clock" default="/clock" description="The topic of simulated time."/>
  <arg name="image" default="image" description="Image or CompressedImage topic."/>
  <arg name="camera_info" default="camera_info" description="By default, found beside the image."/>
  <arg name="camera_info_file" default="" description="Calibration YAML, in place of camera_info."/>
  <arg name="detections" default="detections" description="The topic of the boxes it finds."/>
  <arg name="model" default="" description="A file from `tracking-nodes train`."/>

  <node pkg="tracking_nodes" exec="detector" name="detector"
        namespace="$(var namespace)" output="screen">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="camera_info.file" value="$(var camera_info_file)" type="str"/>
    <param name="model" value="$(var model)" type="str"/>
    <remap from="image" to="$(var image)"/>
    <remap from="camera_info" to="$(var camera_info)"/>
    <remap from="detections" to="$(var detections)"/>
    <remap from="/clock" to="$(var clock)"/>
    <remap from="/tf" to="tf"/>
    <remap from="/tf_static" to="tf_static"/>
  </node>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)">
    <arg name="view" value="detector"/>
  </include>
</launch>
