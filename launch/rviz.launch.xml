<?xml version="1.0"?>
<!-- RViz with one of the views in rviz/. The other launch files include it. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="clock" default="/clock" description="The topic of simulated time."/>
  <arg name="view" default="robot" description="A file in rviz/, without its ending."/>
  <arg name="fixed_frame" default="odom" description="RViz's fixed frame."/>
  <arg name="points" default="points" description="PointCloud2 topic of a 3D LiDAR."/>
  <arg name="scan" default="scan" description="LaserScan topic."/>
  <arg name="scan2" default="scan2" description="A second scanner at a touch wall."/>
  <arg name="initialpose" default="initialpose" description="Where 2D Pose Estimate is sent."/>

  <node pkg="rviz2" exec="rviz2" namespace="$(var namespace)"
        args="-d $(find-pkg-share tracking_nodes)/rviz/$(var view).rviz -f $(var fixed_frame)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="points" to="$(var points)"/>
    <remap from="scan" to="$(var scan)"/>
    <remap from="scan2" to="$(var scan2)"/>
    <remap from="initialpose" to="$(var initialpose)"/>
    <remap from="/clock" to="$(var clock)"/>
    <remap from="/tf" to="tf"/>
    <remap from="/tf_static" to="tf_static"/>
  </node>
</launch>
