"""Result messages, built once for both rclpy and bags."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from adnet_ros.core.boxes import Array
from adnet_ros.tracker.track import State, Track

DEFINITIONS = Path(__file__).parents[1] / "definitions"
TRACK_ARRAY, DETECTION_ARRAY = "adnet_ros/msg/TrackArray", "vision_msgs/msg/Detection2DArray"

# From a type's name, such as "std_msgs/msg/Header", to its class.
MessageClasses = Callable[[str], Any]


@cache
def typestore() -> Typestore:
    """The standard types and ours, for writing bags and reading those without definitions."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for path in sorted(DEFINITIONS.glob("*/*.msg")):
        name = f"{path.parent.name}/msg/{path.stem}"
        store.register(get_types_from_msg(path.read_text("utf-8"), name))
    return store


def track_array(
    classes: MessageClasses,
    image: Array,
    header: Any,
    tracks: Mapping[int, Track],
    labels: Mapping[int, str],
) -> Any:
    entries = [
        classes("adnet_ros/msg/Track")(
            id=number,
            label=labels.get(number, ""),
            box=classes("adnet_ros/msg/Box")(x=box.x, y=box.y, width=box.w, height=box.h),
            confidence=track.confidence,
            state=track.state.value,
        )
        for number, track in tracks.items()
        for box in [track.box]
    ]
    height, width = image.shape[:2]
    return classes(TRACK_ARRAY)(
        header=header, image_width=width, image_height=height, tracks=entries
    )


def detection_array(
    classes: MessageClasses, header: Any, tracks: Mapping[int, Track], labels: Mapping[int, str]
) -> Any:
    """Only the targets in TRACKING: other nodes take a detection as a sighting."""

    def vision(name: str, **fields: object) -> Any:
        return classes(f"vision_msgs/msg/{name}")(**fields)

    def geometry(name: str, **fields: object) -> Any:
        return classes(f"geometry_msgs/msg/{name}")(**fields)

    def detection(number: int, track: Track) -> Any:
        x, y, width, height = track.box
        middle = vision(
            "Pose2D", position=vision("Point2D", x=x + width / 2, y=y + height / 2), theta=0.0
        )
        origin = geometry(
            "Pose",
            position=geometry("Point", x=0.0, y=0.0, z=0.0),
            orientation=geometry("Quaternion", x=0.0, y=0.0, z=0.0, w=1.0),
        )
        result = vision(
            "ObjectHypothesisWithPose",
            hypothesis=vision(
                "ObjectHypothesis", class_id=labels.get(number, ""), score=track.confidence
            ),
            pose=geometry("PoseWithCovariance", pose=origin, covariance=np.zeros(36)),
        )
        box = vision("BoundingBox2D", center=middle, size_x=width, size_y=height)
        return vision("Detection2D", header=header, results=[result], bbox=box, id=str(number))

    detections = [detection(n, t) for n, t in tracks.items() if t.state is State.TRACKING]
    return vision("Detection2DArray", header=header, detections=detections)


def tracks_in(message: Any) -> dict[int, Track]:
    """The tracks of a TrackArray, by id."""
    return {
        entry.id: Track.of(box_in(entry.box), entry.confidence, State(entry.state))
        for entry in message.tracks
    }


def box_in(box: Any) -> Array:
    return np.array([box.x, box.y, box.width, box.height], float)
