"""The ROS 2 nodes. Run one with `python -m adnet_ros.nodes NAME --ros-args ...`."""

NODES = (
    "camera_node",
    "follower_node",
    "locator_node",
    "overlay_node",
    "refiner_node",
    "tracker_node",
)
