"""The refiner, after a detector or a multi-object tracker."""

from adnet_ros.nodes.launching import describe

PARAMETERS = {
    "refiner_node": ("profile", "device", "image_transport", "autostart", "use_sim_time"),
}
TOPICS = ("image", "detections", "refined_detections")


def generate_launch_description() -> object:
    return describe(PARAMETERS, TOPICS)
