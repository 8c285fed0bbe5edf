<?xml version="1.0"?>
<!-- Plays a source. An argument left empty keeps the value in params_file. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="clock" default="/clock" description="The topic of simulated time."/>
  <arg name="bag"
       description="A bag, a video, a folder of images, a TUM, KITTI or EuRoC folder, or sim:NAME."/>
  <arg name="rate" default="" description="Speed as a multiple of real time."/>
  <arg name="start" default="" description="Seconds to leave out."/>
  <arg name="loop" default="" description="Play again and again."/>
  <arg name="lock_step" default="" description="Wait for the nodes after each message."/>
  <arg name="skip_frames" default="" description="Child frames whose recorded TF is left out."/>
  <arg name="wait_for" default="" description="Nodes that must subscribe first."/>

  <node pkg="tracking_nodes" exec="player" name="player" namespace="$(var namespace)"
        output="screen">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="source" value="$(var bag)" type="str"/>
    <param name="rate" value="$(var rate)" type="str"/>
    <param name="start" value="$(var start)" type="str"/>
    <param name="loop" value="$(var loop)" type="str"/>
    <param name="lock_step" value="$(var lock_step)" type="str"/>
    <param name="skip_frames" value="$(var skip_frames)" type="str"/>
    <param name="wait_for" value="$(var wait_for)" type="str"/>
    <remap from="/clock" to="$(var clock)"/>
    <remap from="/tf" to="tf"/>
    <remap from="/tf_static" to="tf_static"/>
  </node>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)">
    <arg name="view" value="robot"/>
  </include>
</launch>
