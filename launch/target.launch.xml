<?xml version="1.0"?>
<!-- The detector and the locator. Included files see these arguments too. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="fixed_frame" default="odom" description="RViz's fixed frame."/>
  <arg name="image" default="image" description="Image or CompressedImage topic."/>
  <arg name="camera_info" default="camera_info" description="By default, found beside the image."/>
  <arg name="camera_info_file" default="" description="Calibration YAML, in place of camera_info."/>
  <arg name="detections" default="detections" description="The topic between the two nodes."/>
  <arg name="model" default="" description="A file from `tracking-nodes train`."/>
  <arg name="shape" default="" description="parallelogram, circle, standing or lying."/>
  <arg name="size" default="" description="Of the target in metres, such as [0.4,0.3] or 0.4."/>
  <arg name="picture" default="" description="The target's picture, for an exacter pose."/>
  <arg name="label" default="" description="Only boxes of this class are used."/>

  <group>
    <include file="$(find-pkg-share tracking_nodes)/launch/detector.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group>
    <include file="$(find-pkg-share tracking_nodes)/launch/target_locator.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)">
    <arg name="view" value="target"/>
  </include>
</launch>
