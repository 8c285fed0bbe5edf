# For demo.launch.xml: the cart in the simulator's first image.
/**/tracker:
  ros__parameters:
    initial_box: [179, 250, 102, 122]
