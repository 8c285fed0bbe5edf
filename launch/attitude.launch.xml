<?xml version="1.0"?>
<!-- Orientation from an IMU. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="clock" default="/clock" description="The topic of simulated time."/>
  <arg name="fixed_frame" default="level" description="RViz's fixed frame."/>
  <arg name="imu" default="imu/data_raw" description="Imu topic."/>
  <arg name="vo_odom" default="vo/odom" description="Odometry that corrects the heading."/>

  <node pkg="tracking_nodes" exec="attitude" name="attitude"
        namespace="$(var namespace)" output="screen">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="imu/data_raw" to="$(var imu)"/>
    <remap from="vo/odom" to="$(var vo_odom)"/>
    <remap from="/clock" to="$(var clock)"/>
    <remap from="/tf" to="tf"/>
    <remap from="/tf_static" to="tf_static"/>
  </node>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)">
    <arg name="view" value="attitude"/>
  </include>
</launch>
