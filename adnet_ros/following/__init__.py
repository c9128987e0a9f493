"""From a box to a pose, and from a pose to a velocity. Nothing here needs ROS."""
