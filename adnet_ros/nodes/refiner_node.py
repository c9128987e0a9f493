"""refiner_node: detections in, the same detections with tighter boxes out."""

from typing import Any

import numpy as np
from vision_msgs.msg import Detection2DArray

from adnet_ros.core.boxes import Array, centre
from adnet_ros.core.errors import InputError
from adnet_ros.io.detections import detections_in
from adnet_ros.nodes.context import steady_timer
from adnet_ros.nodes.diagnostics import Health
from adnet_ros.nodes.image_input import ImageInput
from adnet_ros.nodes.managed import ManagedNode
from adnet_ros.nodes.settings import RefinerNodeSettings
from adnet_ros.nodes.stamp_matcher import MAX_WAITING, Match, StampMatcher
from adnet_ros.nodes.topic_input import TopicInput
from adnet_ros.refiner import Refiner

IMAGE_QUEUE = 10  # unlike the tracker, it cannot tell which frames it may skip


class RefinerNode(ManagedNode[RefinerNodeSettings]):
    def __init__(self) -> None:
        super().__init__("refiner_node", RefinerNodeSettings)
        self._refiner: Refiner | None = None
        self._matcher = StampMatcher(0)
        self._passed, self._last_reason = 0, ""
        self._refined = self.output(Detection2DArray, "refined_detections", MAX_WAITING)
        steady_timer(self, 0.05, self._work)
        self.autostart()

    def set_up(self, settings: RefinerNodeSettings) -> None:
        self._refiner = Refiner(settings.profile, settings.device, settings.threads, settings.seed)

    def tear_down(self) -> None:
        self._refiner = None

    def resume(self, settings: RefinerNodeSettings) -> None:
        self._matcher, self._passed = StampMatcher(settings.image_timeout), 0
        self._images = self.input(
            ImageInput(self, settings.image_transport, self._on_image, IMAGE_QUEUE)
        )
        self._detections = self.input(
            TopicInput(self, Detection2DArray, "detections", self._on_detections, MAX_WAITING)
        )

    def pause(self) -> None:
        for message in self._matcher.clear():
            self._refined.publish(message)

    def health(self) -> Health:
        reason, self._last_reason = self._last_reason, ""
        details: dict[str, object] = {"passed through": self._passed}
        return Health("refining", self._detections.missed, reason, details)

    def _on_image(self, message: Any) -> None:
        self._matcher.add_image(message, self._images.waited)
        self._work()

    def _on_detections(self, message: Detection2DArray) -> None:
        self._matcher.add(message, self._detections.waited)
        self._work()

    def _work(self) -> None:
        for match in self._matcher.due():
            try:
                if match.message.detections:
                    self._refine(match.message, self._picture_for(match))
            except InputError as error:
                self._passed, self._last_reason = self._passed + 1, str(error)
                self.warn_now_and_then(
                    f"Boxes pass through unchanged ({self._passed} messages so far). {error}"
                )
            self._refined.publish(match.message)
            self.diagnostics.count(match.message.header)

    def _picture_for(self, match: Match) -> Array:
        assert self.settings
        if match.image is None:
            raise InputError(f"No frame on {self._images.topic} has their stamp.")
        if match.delay > self.settings.max_delay:
            raise InputError(f"The refiner cannot keep up: it is {match.delay:.2f} s behind.")
        if (image := self._images.decode(match.image)) is None:
            raise InputError("Their frame is unusable.")
        return image

    def _refine(self, message: Detection2DArray, image: Array) -> None:
        assert self._refiner
        detections = detections_in(message)
        given = np.array([detection.box for detection in detections])
        given[[entry.bbox.center.theta != 0 for entry in message.detections]] = np.nan  # turned
        refined = self._refiner.refine(image, given, [detection.id for detection in detections])
        for at in np.flatnonzero((np.abs(refined - given) > 0).any(1)):
            box = message.detections[at].bbox
            box.center.position.x, box.center.position.y = centre(refined[at]).tolist()
            box.size_x, box.size_y = refined[at, 2:].tolist()
