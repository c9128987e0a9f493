"""The tracker and its overlay, on a camera's topic or on a source that camera_node plays."""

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
    "camera_node": ("source", "topic", "loop", "image_transport"),
}
TOPICS = ("image", "detections")


def generate_launch_description() -> object:
    return describe(PARAMETERS, TOPICS)
