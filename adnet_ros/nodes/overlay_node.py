"""overlay_node: draws each result on the image that it came from."""

from typing import Any

from sensor_msgs.msg import Image

from adnet_ros.io.drawing import annotate
from adnet_ros.io.messages import tracks_in
from adnet_ros.msg import TrackArray
from adnet_ros.nodes.conversions import image_message
from adnet_ros.nodes.diagnostics import Health
from adnet_ros.nodes.image_input import ImageInput
from adnet_ros.nodes.managed import ManagedNode
from adnet_ros.nodes.settings import ImageInputSettings
from adnet_ros.nodes.stamp_matcher import StampMatcher
from adnet_ros.nodes.topic_input import TopicInput

PATIENCE = 0.5  # seconds


class OverlayNode(ManagedNode[ImageInputSettings]):
    def __init__(self) -> None:
        super().__init__("overlay_node", ImageInputSettings)
        self._matcher = StampMatcher(PATIENCE)
        self._pictures = self.output(Image, "tracks_image", 5)
        self.autostart()

    def resume(self, settings: ImageInputSettings) -> None:
        self._images = self.input(ImageInput(self, settings.image_transport, self._on_image))
        self.input(TopicInput(self, TrackArray, "tracks", self._on_tracks, 10))

    def pause(self) -> None:
        self._matcher.clear()

    def health(self) -> Health:
        return Health("drawing", self._images.missed + self._images.refused)

    def _on_image(self, message: Any) -> None:
        if self._pictures.get_subscription_count():
            self._matcher.add_image(message)
            self._draw()
        else:
            self._matcher.clear()

    def _on_tracks(self, message: TrackArray) -> None:
        self._matcher.add(message)
        self._draw()

    def _draw(self) -> None:
        for result, frame, _ in self._matcher.due():
            if frame and (image := self._images.decode(frame)) is not None:
                picture = annotate(image, tracks_in(result))
                self._pictures.publish(image_message(picture, frame.header))
                self.diagnostics.count(frame.header)
