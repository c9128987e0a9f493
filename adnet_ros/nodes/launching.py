"""What the launch files share. It runs in ROS's own Python, so it imports nothing else of ours."""

from collections.abc import Mapping, Sequence

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

NUMBER_LISTS = ("initial_box", "camera_mount")  # launch would refuse a mix such as [0, 0.5]
ARGUMENTS = {
    "namespace": "The nodes' namespace.",
    "params_file": "A parameter file, such as config/tracker.yaml.",
}


def describe(parameters: Mapping[str, Sequence[str]], topics: Sequence[str]) -> LaunchDescription:
    """The nodes, with an argument for each of these parameters and for remapping each topic.

    An argument that is left empty sets nothing, so the defaults stay in one place: the nodes.
    """

    def nodes(context: LaunchContext) -> list[Node]:
        def given(name: str) -> str:
            return LaunchConfiguration(name).perform(context)

        def value_of(name: str) -> object:
            if name not in NUMBER_LISTS:
                return ParameterValue(LaunchConfiguration(name))
            try:
                return [float(text) for text in given(name).strip(" []").split(",")]
            except ValueError:
                raise ValueError(
                    f"{name} must be numbers, as in [1, 2.5]; got {given(name)}"
                ) from None

        def node(name: str, **extra: int) -> Node:
            keys = filter(given, parameters[name])
            chosen = {key: value_of(key) for key in keys}
            return Node(
                package="adnet_ros",
                executable=name,
                namespace=given("namespace") or None,
                parameters=[each for each in (given("params_file"), chosen | extra) if each],
                remappings=[(topic, given(topic)) for topic in topics],
                output="screen",
            )

        started = [node(name) for name in parameters if name != "camera_node"]
        if "camera_node" in parameters and given("source"):
            # initial_box is for the first frame, so the camera holds it until the others listen.
            started.append(node("camera_node", wait_for_subscribers=len(started)))
        return started

    meanings = {
        name: f"Sets the parameter {name}." for names in parameters.values() for name in names
    }
    declarations = [
        *(DeclareLaunchArgument(t, default_value=t, description=f"Remaps {t}.") for t in topics),
        *(
            DeclareLaunchArgument(name, default_value="", description=meaning)
            for name, meaning in (ARGUMENTS | meanings).items()
        ),
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])
