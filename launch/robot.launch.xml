<?xml version="1.0"?>
<!-- The suite on a robot. Included files see these arguments too. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="false" description="Follow /clock."/>
  <arg name="rviz" default="false" description="Open RViz."/>
  <arg name="image" default="image" description="Image or CompressedImage topic."/>
  <arg name="detections" default="detections" description="Boxes from any detector."/>
  <arg name="initial_box" default="" description="[x,y,w,h] in the first image."/>
  <arg name="camera_info" default="camera_info" description="By default, found beside the image."/>
  <arg name="depth" default="depth" description="Depth registered to the image, for RGB-D."/>
  <arg name="right_image" default="right/image" description="The right image, for stereo."/>
  <arg name="right_camera_info" default="right/camera_info"
       description="By default, found beside the right image."/>
  <arg name="mode" default="" description="auto, rgbd, stereo or mono."/>
  <arg name="camera_info_file" default="" description="Calibration YAML, in place of camera_info."/>
  <arg name="right_camera_info_file" default="" description="The same for the right camera."/>
  <arg name="points" default="points" description="PointCloud2 topic of a 3D LiDAR."/>
  <arg name="scan" default="scan" description="LaserScan topic, used if there are no points."/>
  <arg name="scan2" default="scan2" description="A second scanner at a touch wall."/>
  <arg name="mirrored" default="" description="For gesture: the picture is flipped left to right."/>
  <arg name="screen_file" default="" description="From `tracking-nodes calibrate screen`."/>
  <arg name="tuio" default="" description="true makes touch send TUIO 1.1 cursors."/>
  <arg name="mouse" default="" description="true makes touch drive the X display's mouse."/>
  <arg name="model" default="" description="A file from `tracking-nodes train`."/>
  <arg name="shape" default="" description="parallelogram, circle, standing or lying."/>
  <arg name="size" default="" description="Of the target in metres, such as [0.4,0.3] or 0.4."/>
  <arg name="picture" default="" description="The target's picture, for an exacter pose."/>
  <arg name="label" default="" description="Only boxes of this class are used."/>
  <arg name="imu" default="imu/data_raw" description="Imu topic."/>
  <arg name="initialpose" default="initialpose"
       description="Roughly where the robot is in the map."/>
  <arg name="map_file" default="" description="The map to load, if it exists, and to save."/>
  <arg name="localise" default="" description="Only find the robot in map_file."/>
  <arg name="mounts_file" default="" description="YAML file of fixed mounts."/>
  <arg name="tracker" default="true" description="Run the tracker."/>
  <arg name="fusion" default="true" description="Run fusion."/>
  <arg name="visual_odometry" default="true" description="Run visual_odometry."/>
  <arg name="loop_closure" default="true"
       description="Run loop_closure, which needs visual_odometry."/>
  <arg name="gesture" default="true" description="Run gesture."/>
  <arg name="touch" default="false" description="Run touch, which needs gesture and a wall."/>
  <arg name="motion_detector" default="false" description="Run motion_detector."/>
  <arg name="detector" default="false" description="Run detector."/>
  <arg name="target_locator" default="false" description="Run target_locator, which needs size."/>
  <arg name="laser_slam" default="false" description="Run laser_slam in place of loop_closure."/>
  <arg name="attitude" default="false" description="Run attitude."/>
  <arg name="sky" default="false" description="Run sky."/>
  <arg name="tf_tree" default="true" description="Run tf_tree."/>

  <!-- Each edge has one owner: laser_slam takes map to odom, and odom to the robot if it is free. -->
  <let name="loop_closure" value="false" if="$(var laser_slam)"/>
  <let name="odom_tf" value="never" if="$(var laser_slam)"/>

  <group if="$(var tracker)">
    <include file="$(find-pkg-share tracking_nodes)/launch/tracker.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var fusion)">
    <include file="$(find-pkg-share tracking_nodes)/launch/fusion.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var visual_odometry)">
    <include file="$(find-pkg-share tracking_nodes)/launch/visual_odometry.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var loop_closure)">
    <include file="$(find-pkg-share tracking_nodes)/launch/loop_closure.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var gesture)">
    <include file="$(find-pkg-share tracking_nodes)/launch/gesture.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var touch)">
    <include file="$(find-pkg-share tracking_nodes)/launch/touch.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var motion_detector)">
    <include file="$(find-pkg-share tracking_nodes)/launch/motion_detector.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var detector)">
    <include file="$(find-pkg-share tracking_nodes)/launch/detector.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var target_locator)">
    <include file="$(find-pkg-share tracking_nodes)/launch/target_locator.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var laser_slam)">
    <include file="$(find-pkg-share tracking_nodes)/launch/laser_slam.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var attitude)">
    <include file="$(find-pkg-share tracking_nodes)/launch/attitude.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var sky)">
    <include file="$(find-pkg-share tracking_nodes)/launch/sky.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <group if="$(var tf_tree)">
    <include file="$(find-pkg-share tracking_nodes)/launch/tf_tree.launch.xml">
      <arg name="rviz" value="false"/>
    </include>
  </group>

  <include file="$(find-pkg-share tracking_nodes)/launch/rviz.launch.xml" if="$(var rviz)"/>
</launch>
