<?xml version="1.0"?>
<!-- Turns gesture's hands into touches. An argument left empty keeps the value in params_file. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="clock" default="/clock" description="The topic of simulated time."/>
  <arg name="fixed_frame" default="laser" description="RViz's: the first scanner's frame."/>
  <arg name="gesture_hands" default="gesture/hands" description="The hands from gesture."/>
  <arg name="screen_file" default="" description="From `tracking-nodes calibrate screen`."/>
  <arg name="tuio" default="" description="true sends TUIO 1.1 cursors."/>
  <arg name="mouse" default="" description="true drives the X display's mouse."/>

  <node pkg="tracking_nodes" exec="touch" name="touch" namespace="$(var namespace)"
        output="screen">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="screen_file" value="$(var screen_file)" type="str"/>
    <param name="tuio" value="$(var tuio)" type="str"/>
    <param name="mouse" value="$(var mouse)" type="str"/>
    <remap from="gesture/hands" to="$(var gesture_hands)"/>
    <remap from="/clock" to="$(var clock)"/>
    <remap from="/tf" to="tf"/>
    <remap from="/tf_static" to="tf_static"/>
  </node>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)">
    <arg name="view" value="gesture"/>
  </include>
</launch>
