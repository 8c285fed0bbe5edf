<?xml version="1.0"?>
<!-- The suite on a recording, in simulated time. -->
<launch>
  <arg name="namespace" default="" description="Holds the nodes, their topics and TF."/>
  <arg name="params_file" default="$(find-pkg-share tracking_nodes)/config/robot.yaml"
       description="ROS parameter file."/>
  <arg name="use_sim_time" default="true" description="Follow /clock."/>
  <arg name="rviz" default="true" description="Open RViz."/>
  <arg name="bag" description="A bag, a video, a folder of images, or sim:room."/>
  <arg name="rate" default="" description="Speed as a multiple of real time."/>
  <arg name="start" default="" description="Seconds to leave out."/>
  <arg name="loop" default="" description="Play again and again."/>
  <arg name="lock_step" default="" description="Wait for the nodes after each message."/>
  <arg name="skip_frames" default="" description="Child frames whose recorded TF is left out."/>
  <arg name="image" default="image" description="Image or CompressedImage topic."/>
  <arg name="detections" default="detections" description="Boxes that can start the tracker."/>
  <arg name="initial_box" default="" description="[x,y,w,h] in the first image."/>
  <arg name="mounts_file" default="" description="YAML file of fixed mounts."/>
  <arg name="tracker" default="true" description="Run the tracker."/>
  <arg name="tf_tree" default="true" description="Run tf_tree."/>

  <!-- A clock inside the namespace, so that two replays do not disturb each other. -->
  <let name="clock" value="clock"/>
  <let name="wait_for" value="tracker" if="$(var tracker)"/>

  <group>
    <include file="$(find-pkg-share tracking_nodes)/launch/player.launch.xml">
      <arg name="bag" value="$(var bag)"/>
      <arg name="rviz" value="false"/>
    </include>
  </group>
  <include file="$(find-pkg-share tracking_nodes)/launch/robot.launch.xml"/>
</launch>
