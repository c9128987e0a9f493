"""adnet select"""

import re
from typing import Annotated

from typer import Option

from adnet_ros.core.errors import InputError, needs_extra

ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


def select(
    topic: Annotated[str, Option(help="The image topic that the tracker reads.")] = "/image",
    node: Annotated[str, Option(help="The tracker node, with its namespace.")] = "/tracker_node",
    compressed: Annotated[
        bool, Option("--compressed", help="Read the topic's `/compressed` form.")
    ] = False,
    keep_others: Annotated[
        bool, Option("--keep-others", help="Add a target, instead of replacing the present ones.")
    ] = False,
) -> None:
    """Drag a box on the live image, to start a running tracker_node on it."""
    from adnet_ros.io.picker import require_desktop

    with needs_extra("ros"):
        from adnet_ros.nodes.selector import select_target

    for name in (topic, node):
        if not ROS_NAME.fullmatch(name):
            raise InputError(f"{name!r} is not a ROS name, such as /camera/image_raw.")
    require_desktop(f"Call {node}/start with a box instead.")
    number = select_target(topic, node, "compressed" if compressed else "raw", keep_others)
    print(f"Tracking target {number}.")
