<?xml version="1.0"?>
<!-- The suite on a recording, in simulated time. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="true" description="Follow /clock."/>
  <arg name="rviz" default="true" description="Open RViz."/>
  <arg name="bag"
       description="A bag, a video, images, a log, a data set's folder, or sim:NAME."/>
  <arg name="rate" default="" description="Speed as a multiple of real time."/>
  <arg name="start" default="" description="Seconds to leave out."/>
  <arg name="loop" default="" description="Play again and again."/>
  <arg name="lock_step" default="" description="Wait for the nodes after each message."/>
  <arg name="skip_frames" default="" description="Child frames whose recorded TF is left out."/>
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

  <!-- A clock inside the namespace, so that two replays do not disturb each other. -->
  <let name="clock" value="clock"/>
  <let name="loop_closure" value="false" if="$(var laser_slam)"/>
  <let name="wait_for" value=""/>
  <let name="wait_for" value="tracker" if="$(var tracker)"/>
  <let name="wait_for" value="$(var wait_for),fusion" if="$(var fusion)"/>
  <let name="wait_for" value="$(var wait_for),visual_odometry" if="$(var visual_odometry)"/>
  <let name="wait_for" value="$(var wait_for),loop_closure" if="$(var loop_closure)"/>
  <let name="wait_for" value="$(var wait_for),gesture" if="$(var gesture)"/>
  <let name="wait_for" value="$(var wait_for),touch" if="$(var touch)"/>
  <let name="wait_for" value="$(var wait_for),motion_detector" if="$(var motion_detector)"/>
  <let name="wait_for" value="$(var wait_for),detector" if="$(var detector)"/>
  <let name="wait_for" value="$(var wait_for),target_locator" if="$(var target_locator)"/>
  <let name="wait_for" value="$(var wait_for),laser_slam" if="$(var laser_slam)"/>
  <let name="wait_for" value="$(var wait_for),attitude" if="$(var attitude)"/>
  <let name="wait_for" value="$(var wait_for),sky" if="$(var sky)"/>

  <group>
    <include file="$(find-pkg-share tracking_nodes)/launch/player.launch.xml">
      <arg name="bag" value="$(var bag)"/>
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <include file="$(find-pkg-share tracking_nodes)/launch/robot.launch.xml"/>
</launch>
