"""The tracker and its overlay, on a camera's topic or on a source that camera_node plays."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

# Each of these arguments sets the parameter of its name. Left empty, it sets nothing, so the
# defaults stay in one place: the nodes.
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
    "camera_node": ("source", "topic", "loop"),
}
ARGUMENTS = {
    "image": ("image", "The camera's image topic."),
    "namespace": ("", "The nodes' namespace."),
    "params_file": ("", "A parameter file, such as config/tracker.yaml."),
}


def nodes(context: LaunchContext) -> list[Node]:
    def given(name: str) -> str:
        return LaunchConfiguration(name).perform(context)

    def node(name: str, **extra: int) -> Node:
        chosen = {
            key: ParameterValue(LaunchConfiguration(key)) for key in PARAMETERS[name] if given(key)
        }
        return Node(
            package="adnet_ros",
            executable=name,
            namespace=given("namespace") or None,
            parameters=[each for each in (given("params_file"), chosen | extra) if each],
            remappings=[("image", given("image"))],
            output="screen",
        )

    # initial_box is for the first frame, so the camera holds it until both nodes listen.
    camera = [node("camera_node", wait_for_subscribers=2)] if given("source") else []
    return [node("tracker_node"), node("overlay_node"), *camera]


def generate_launch_description() -> LaunchDescription:
    names = dict.fromkeys(name for names in PARAMETERS.values() for name in names)
    arguments = ARGUMENTS | {name: ("", f"Sets the parameter {name}.") for name in names}
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in arguments.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])
