"""overlay_node: draws each result on the image that it came from."""

from collections import deque
from typing import Any

from sensor_msgs.msg import Image

from adnet_ros.io.drawing import annotate
from adnet_ros.io.messages import tracks_in
from adnet_ros.msg import TrackArray
from adnet_ros.nodes.conversions import image_message
from adnet_ros.nodes.image_input import ImageInput
from adnet_ros.nodes.managed import ManagedImageNode
from adnet_ros.nodes.settings import ImageInputSettings

WAITING = 15  # of images for their tracks, and of tracks for their image


class OverlayNode(ManagedImageNode[ImageInputSettings]):
    def __init__(self) -> None:
        super().__init__("overlay_node", ImageInputSettings)
        self._frames: deque[Any] = deque(maxlen=WAITING)
        self._results: deque[TrackArray] = deque(maxlen=WAITING)
        self._pictures = self.create_lifecycle_publisher(Image, "tracks_image", 5)
        self.create_subscription(TrackArray, "tracks", self._on_tracks, 10)
        self.autostart()

    def pause(self) -> None:
        self._frames.clear()
        self._results.clear()

    def on_image(self, images: ImageInput, message: Any) -> None:
        if (result := _take(self._results, message)) is None:
            self._frames.append(message)
        else:
            self._draw(message, result)

    def _on_tracks(self, message: TrackArray) -> None:
        if (frame := _take(self._frames, message)) is None:
            self._results.append(message)
        else:
            self._draw(frame, message)

    def _draw(self, frame: Any, result: TrackArray) -> None:
        if not self.images or not self._pictures.get_subscription_count():
            return
        if (image := self.images.decode(frame)) is not None:
            self._pictures.publish(image_message(annotate(image, tracks_in(result)), frame.header))


def _take(waiting: deque[Any], partner: Any) -> Any:
    """The newest message with the partner's stamp, which is removed with all that came before."""
    matches = [at for at, each in enumerate(waiting) if each.header.stamp == partner.header.stamp]
    taken = None
    for _ in range(matches[-1] + 1 if matches else 0):
        taken = waiting.popleft()
    return taken
