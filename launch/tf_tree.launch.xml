<?xml version="1.0"?>
<!-- Publishes mounts and checks TF. An argument left empty keeps the value in params_file. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="clock" default="/clock" description="The topic of simulated time."/>
  <arg name="mounts_file" default="" description="YAML file of fixed mounts."/>

  <node pkg="tracking_nodes" exec="tf_tree" name="tf_tree" namespace="$(var namespace)"
        output="screen">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="mounts_file" value="$(var mounts_file)" type="str"/>
    <remap from="/clock" to="$(var clock)"/>
    <remap from="/tf" to="tf"/>
    <remap from="/tf_static" to="tf_static"/>
  </node>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)">
    <arg name="view" value="robot"/>
  </include>
</launch>
