# A scanner above a screen, and optionally a second one and a camera; touch_wall.launch.xml uses it.
# With the nodes running, calibrate once: tracking-nodes calibrate screen

/**/gesture:
  ros__parameters:
    max_range: 4.0  # Just past the screen's farthest corner.

/**/touch:
  ros__parameters:
    tuio: true
    tuio_host: 127.0.0.1
    tuio_port: 3333
    mouse: false
