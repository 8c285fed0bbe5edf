<?xml version="1.0"?>
<!-- Visual odometry with loop closure. Included files see these arguments too. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="fixed_frame" default="map" description="RViz's fixed frame."/>
  <arg name="image" default="image" description="Image or CompressedImage topic."/>
  <arg name="camera_info" default="camera_info" description="By default, found beside the image."/>
  <arg name="depth" default="depth" description="Depth registered to the image, for RGB-D."/>
  <arg name="right_image" default="right/image" description="The right image, for stereo."/>
  <arg name="right_camera_info" default="right/camera_info"
       description="By default, found beside the right image."/>
  <arg name="imu" default="imu/data_raw" description="Imu topic, whose gyro predicts turns."/>
  <arg name="mode" default="" description="auto, rgbd, stereo or mono."/>
  <arg name="camera_info_file" default="" description="Calibration YAML, in place of camera_info."/>
  <arg name="right_camera_info_file" default="" description="The same for the right camera."/>
  <arg name="initialpose" default="initialpose"
       description="Roughly where the robot is in the map."/>
  <arg name="map_file" default="" description="The map to load, if it exists, and to save."/>
  <arg name="localise" default="" description="Only find the robot in map_file."/>

  <group>
    <include file="$(find-pkg-share tracking_nodes)/launch/visual_odometry.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group>
    <include file="$(find-pkg-share tracking_nodes)/launch/loop_closure.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)">
    <arg name="view" value="slam"/>
  </include>
</launch>
