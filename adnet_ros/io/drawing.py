"""Boxes on pictures."""

from collections.abc import Mapping

import cv2
import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.tracker.track import State, Track

Colour = tuple[int, int, int]

STATE_COLOURS: dict[State, Colour] = {
    State.TRACKING: (80, 220, 60),
    State.UNCERTAIN: (0, 190, 255),
    State.LOST: (70, 70, 240),
}
WHITE: Colour = (255, 255, 255)


def canvas(image: Array) -> Array:
    """A BGR copy to draw on."""
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()


def fitted(image: Array, width: int, height: int) -> tuple[Array, float]:
    """A canvas scaled to fit the given size, and the scale."""
    scale = min(width / image.shape[1], height / image.shape[0])
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    return canvas(cv2.resize(image, size, interpolation=cv2.INTER_AREA)), scale


def draw_box(picture: Array, box: Array, colour: Colour, caption: str = "") -> None:
    zoom = max(1.0, picture.shape[0] / 540)
    x, y, width, height = (int(value) for value in np.clip(box, -1e5, 1e5).round())
    cv2.rectangle(picture, (x, y), (x + width, y + height), colour, round(2 * zoom))
    if caption:
        draw_caption(picture, caption, x, y, colour, zoom)


def draw_caption(
    picture: Array, text: str, x: int, y: int, colour: Colour, zoom: float = 1
) -> None:
    """Dark text on a plate that sits on (x, y), moved into the picture if need be."""
    font, scale, margin = cv2.FONT_HERSHEY_SIMPLEX, 0.5 * zoom, round(4 * zoom)
    (width, height), _ = cv2.getTextSize(text, font, scale, round(zoom))
    x = max(0, min(x, picture.shape[1] - width - 2 * margin))
    y = max(height + 2 * margin, min(y, picture.shape[0]))
    cv2.rectangle(picture, (x, y - height - 2 * margin), (x + width + 2 * margin, y), colour, -1)
    cv2.putText(
        picture, text, (x + margin, y - margin), font, scale, (0, 0, 0), round(zoom), cv2.LINE_AA
    )


def annotate(image: Array, tracks: Mapping[int, Track]) -> Array:
    picture = canvas(image)
    for number, track in tracks.items():
        caption = f"{number} {track.state.name} {track.confidence:.2f}"
        draw_box(picture, np.array(track.box), STATE_COLOURS[track.state], caption)
    return picture
