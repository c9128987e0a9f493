"""From a camera's topics to velocity commands. The robot stands until the follower is enabled."""

from adnet_ros.nodes.launching import describe

PARAMETERS = {
    "tracker_node": (
        "initial_box",
        "profile",
        "device",
        "image_transport",
        "autostart",
        "use_sim_time",
    ),
    "overlay_node": ("image_transport", "autostart", "use_sim_time"),
    "locator_node": ("target_height", "depth_transport", "rectified", "autostart", "use_sim_time"),
    "follower_node": (
        "camera_mount",
        "distance",
        "max_speed",
        "stamped",
        "autostart",
        "use_sim_time",
    ),
}
TOPICS = ("image", "detections", "camera_info", "depth", "depth_camera_info", "cmd_vel_follow")


def generate_launch_description() -> object:
    return describe(PARAMETERS, TOPICS)
