<?xml version="1.0"?>
<!-- Maps, or localises in a map. An argument left empty keeps the value in params_file. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="fixed_frame" default="map" description="RViz's fixed frame."/>
  <arg name="clock" default="/clock" description="The topic of simulated time."/>
  <arg name="vo_odom" default="vo/odom" description="Poses from visual_odometry."/>
  <arg name="vo_keyframe" default="vo/keyframe" description="Keyframes from visual_odometry."/>
  <arg name="initialpose" default="initialpose"
       description="Roughly where the robot is in the map."/>
  <arg name="map_file" default="" description="The map to load, if it exists, and to save."/>
  <arg name="localise" default="" description="Only find the robot in map_file."/>

  <node pkg="tracking_nodes" exec="loop_closure" name="loop_closure"
        namespace="$(var namespace)" output="screen">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="map_file" value="$(var map_file)" type="str"/>
    <param name="localise" value="$(var localise)" type="str"/>
    <remap from="vo/odom" to="$(var vo_odom)"/>
    <remap from="vo/keyframe" to="$(var vo_keyframe)"/>
    <remap from="initialpose" to="$(var initialpose)"/>
    <remap from="/clock" to="$(var clock)"/>
    <remap from="/tf" to="tf"/>
    <remap from="/tf_static" to="tf_static"/>
  </node>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)">
    <arg name="view" value="slam"/>
  </include>
</launch>
