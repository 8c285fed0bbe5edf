<?xml version="1.0"?>
<!-- The suite on a robot. Included files see these arguments too. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="image" default="image" description="Image or CompressedImage topic."/>
  <arg name="detections" default="detections" description="Boxes that can start the tracker."/>
  <arg name="initial_box" default="" description="[x,y,w,h] in the first image."/>
  <arg name="mounts_file" default="" description="YAML file of fixed mounts."/>
  <arg name="tracker" default="true" description="Run the tracker."/>
  <arg name="tf_tree" default="true" description="Run tf_tree."/>

  <group if="$(var tracker)">
    <include file="$(find-pkg-share tracking_nodes)/launch/tracker.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var tf_tree)">
    <include file="$(find-pkg-share tracking_nodes)/launch/tf_tree.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)">
    <arg name="view" value="robot"/>
  </include>
</launch>
