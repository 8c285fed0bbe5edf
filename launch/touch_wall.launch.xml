<?xml version="1.0"?>
<!-- Gestures and touches at a wall. It takes every argument of robot.launch.xml. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/touch_wall.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="fixed_frame" default="laser" description="RViz's fixed frame."/>
  <arg name="view" default="gesture" description="RViz's view."/>
  <arg name="touch" default="true" description="Run touch."/>
  <arg name="tracker" default="false" description="Run tracker."/>
  <arg name="fusion" default="false" description="Run fusion."/>
  <arg name="visual_odometry" default="false" description="Run visual_odometry."/>
  <arg name="loop_closure" default="false" description="Run loop_closure."/>

  <include file="$(find-pkg-share tracking_nodes)/launch/robot.launch.xml"/>
</launch>
