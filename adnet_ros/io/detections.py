"""Reading vision_msgs detections, live or recorded."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from adnet_ros.core.boxes import Array, from_centre
from adnet_ros.io.bags import Bag, stamp_or_received
from adnet_ros.io.messages import DETECTION_ARRAY


@dataclass(frozen=True)
class Detection:
    id: str
    class_id: str
    score: float
    box: Array

    def matches(self, target: str | None) -> bool:
        return target in (None, self.id, self.class_id)

    def __str__(self) -> str:
        return f"id {self.id!r} of class {self.class_id!r}"


def detections_in(message: Any) -> list[Detection]:
    return [_detection(entry) for entry in message.detections]


def _detection(entry: Any) -> Detection:
    """Bags from ROS 1 and from before Humble hold these fields one level higher."""
    middle = getattr(entry.bbox.center, "position", entry.bbox.center)
    size = np.array([entry.bbox.size_x, entry.bbox.size_y], float)
    hypotheses = [getattr(result, "hypothesis", result) for result in entry.results]
    best = max(hypotheses, key=lambda hypothesis: hypothesis.score, default=None)
    return Detection(
        id=getattr(entry, "id", getattr(entry, "tracking_id", "")),
        class_id=str(getattr(best, "class_id", getattr(best, "id", ""))),
        score=getattr(best, "score", 0.0),
        box=from_centre(np.array([middle.x, middle.y], float), size),
    )


def recorded_detections(bag: Bag, topic: str) -> Iterator[tuple[int, list[Detection]]]:
    for received, read in bag.records(bag.require(topic, [DETECTION_ARRAY])):
        message = read()
        yield stamp_or_received(message, received), detections_in(message)
