# For follow.launch.xml. docs/follower.md explains each parameter.
/**/gesture:
  ros__parameters:
    sensors: camera
    gestures: [wave, open_palm, fist, swipe_down]

/**/follower:
  ros__parameters:
    cmd_vel: "off"  # Or twist, or twist_stamped.
    distance: 1.2
    max_speed: 0.8
    max_acceleration: 1.0  # The robot must be able to brake this hard.
    robot_radius: 0.25
    stop_distance: 0.3
