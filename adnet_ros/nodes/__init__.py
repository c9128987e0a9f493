"""The ROS 2 nodes. Run one with `python -m adnet_ros.nodes NAME --ros-args ...`."""
