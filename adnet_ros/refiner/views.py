"""How each network sees a box: what it is shown, and the pixels that its actions move in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from adnet_ros.core.boxes import Array, centre, edges_of
from adnet_ros.core.window import Window
from adnet_ros.refiner.environment import Sight

CROP_SIDE = 128
BOX_IN_CROP = np.array([39.0, 29.0, 50.0, 70.0])  # widths are more often wrong than heights
EDGE_TAPS = np.array([-9, -4, -2, -1, 0, 1, 3, 8])  # pixels from an edge at which it is read
POOL5_SIDE = 224

Embed = Callable[[Array], Array]  # from a stack of patches to their features


@dataclass(frozen=True)
class View:
    sight: Sight
    starts: Array  # the given boxes, in the view's pixels
    given: Array  # the same, in image pixels

    def to_image(self, boxes: Array) -> Array:
        """Under the stretch and shift that take each start to its given box."""
        scale = self.given[:, 2:] / self.starts[:, 2:]
        corners = self.given[:, :2] + (boxes[:, :2] - self.starts[:, :2]) * scale
        return np.concatenate([corners, boxes[:, 2:] * scale], axis=1)


def crop_window(box: Array) -> Window:
    return Window(centre(box), box[2:] / BOX_IN_CROP[2:], CROP_SIDE)


def edge_sight(profiles: Array) -> Sight:
    """Each object has a profile for each edge: how likely it is to lie before each pixel."""
    flat, each_edge = profiles.ravel(), np.arange(4)[:, None] * CROP_SIDE

    def sight(owners: Array, boxes: Array) -> Array:
        taps = (edges_of(boxes).round().astype(int)[..., None] + EDGE_TAPS).clip(0, CROP_SIDE - 1)
        return flat[taps + each_edge + owners[:, None, None] * 4 * CROP_SIDE].reshape(len(taps), -1)

    return sight


def edge_view(embed: Embed, images: Sequence[Array], boxes: Array) -> View:
    """The trunk runs once for each box, on a crop of a fixed size."""
    crops = [crop_window(box).crop(image) for image, box in zip(images, boxes, strict=True)]
    return View(edge_sight(embed(np.stack(crops))), np.tile(BOX_IN_CROP, (len(boxes), 1)), boxes)


def pool5_view(embed: Embed, images: Sequence[Array], boxes: Array) -> View:
    """The trunk runs at every step, on the box's own pixels."""

    def sight(owners: Array, moved: Array) -> Array:
        windows = (Window(centre(box), box[2:] / POOL5_SIDE, POOL5_SIDE) for box in moved)
        return embed(np.stack([w.crop(images[at]) for w, at in zip(windows, owners, strict=True)]))

    return View(sight, boxes, boxes)


VIEWS = {"edges": edge_view, "pool5": pool5_view}
