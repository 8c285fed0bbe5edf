<?xml version="1.0"?>
<!-- Maps with a laser, or localises. An argument left empty keeps the value in params_file. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="fixed_frame" default="map" description="RViz's fixed frame."/>
  <arg name="clock" default="/clock" description="The topic of simulated time."/>
  <arg name="scan" default="scan" description="Scans of a level planar scanner."/>
  <arg name="initialpose" default="initialpose"
       description="Roughly where the robot is in the map."/>
  <arg name="map_file" default="" description="The map to localise in, if it exists, or to save."/>
  <arg name="localise" default="" description="Refuse to start without map_file."/>
  <arg name="publish_odom" default=""
       description="Own the edge from odom to the robot, if nothing else does."/>

  <node pkg="tracking_nodes" exec="laser_slam" name="laser_slam"
        namespace="$(var namespace)" output="screen">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="map_file" value="$(var map_file)" type="str"/>
    <param name="localise" value="$(var localise)" type="str"/>
    <param name="publish_odom" value="$(var publish_odom)" type="str"/>
    <remap from="scan" to="$(var scan)"/>
    <remap from="initialpose" to="$(var initialpose)"/>
    <remap from="/clock" to="$(var clock)"/>
    <remap from="/tf" to="tf"/>
    <remap from="/tf_static" to="tf_static"/>
  </node>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)">
    <arg name="view" value="laser"/>
  </include>
</launch>
