<?xml version="1.0"?>
<!-- Odometry from a camera. An argument left empty keeps the value in params_file. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="clock" default="/clock" description="The topic of simulated time."/>
  <arg name="image" default="image" description="Image or CompressedImage topic."/>
  <arg name="camera_info" default="camera_info" description="By default, found beside the image."/>
  <arg name="depth" default="depth" description="Depth registered to the image, for RGB-D."/>
  <arg name="right_image" default="right/image" description="The right image, for stereo."/>
  <arg name="right_camera_info" default="right/camera_info"
       description="By default, found beside the right image."/>
  <arg name="imu" default="imu/data_raw" description="Imu topic, whose gyro predicts turns."/>
  <arg name="mode" default="" description="auto, rgbd, stereo or mono."/>
  <arg name="odom_tf" default="" description="The parameter publish_tf: auto, unscaled or never."/>
  <arg name="camera_info_file" default="" description="Calibration YAML, in place of camera_info."/>
  <arg name="right_camera_info_file" default="" description="The same for the right camera."/>

  <node pkg="tracking_nodes" exec="visual_odometry" name="visual_odometry"
        namespace="$(var namespace)" output="screen">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="publish_tf" value="$(var odom_tf)" type="str"/>
    <param name="mode" value="$(var mode)" type="str"/>
    <param name="camera_info.file" value="$(var camera_info_file)" type="str"/>
    <param name="right_info.file" value="$(var right_camera_info_file)" type="str"/>
    <remap from="image" to="$(var image)"/>
    <remap from="camera_info" to="$(var camera_info)"/>
    <remap from="depth" to="$(var depth)"/>
    <remap from="right/image" to="$(var right_image)"/>
    <remap from="right/camera_info" to="$(var right_camera_info)"/>
    <remap from="imu/data_raw" to="$(var imu)"/>
    <remap from="/clock" to="$(var clock)"/>
    <remap from="/tf" to="tf"/>
    <remap from="/tf_static" to="tf_static"/>
  </node>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)">
    <arg name="view" value="slam"/>
  </include>
</launch>
