"""Training pairs: two augmented views of one target, as the tracker would see them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, centre, from_centre
from adnet_ros.core.window import TARGET_SIDE, Window
from adnet_ros.training.footage import Footage, Sighting

NEARBY_FRAMES = 60
GREY_SHARE = 0.12


@dataclass(frozen=True)
class View:
    patch: Array
    box: Array  # patch pixels


ViewMaker = Callable[[], View]
Item = TypeVar("Item")


class PairSampler:
    def __init__(self, footage: Footage, side: int, rng: np.random.Generator) -> None:
        self._footage, self._side, self._rng = footage, side, rng

    def pair(self, with_stranger: bool) -> list[View]:
        """Two views of a target and, if asked for, a third that resembles them and lacks it."""
        footage, rng = self._footage, self._rng
        kinds = (self._from_clip, self._from_still, self._from_region, self._from_cutout)
        pools = (footage.clips, footage.stills, footage.stills, footage.cutouts)
        shares = np.array([0.38, 0.34, 0.1, 0.18]) * [len(pool) > 0 for pool in pools]
        target, lookalike = kinds[rng.choice(len(kinds), p=shares / shares.sum())]()
        grey, tinted = rng.random(2) < (GREY_SHARE, 0.25)
        # Targets are tinted too, so that a tint alone never gives a stranger away.
        tint = self._tint() * tinted
        views = [_tinted(target(), tint) for _ in range(2)]
        if with_stranger:
            choice = rng.random()
            if choice < 0.45:
                views.append(lookalike())
            elif choice < 0.75 and not grey:
                views.append(_tinted(target(), tint + self._tint()))
            else:
                views.append(self._hidden(target()))
        return self.varied(views, grey)

    def varied(self, views: list[View], grey: bool) -> list[View]:
        """Each cluttered and degraded in its own way, and all recoloured and mirrored alike."""
        rng = self._rng
        channels = rng.permutation(3) if rng.random() < 0.2 else np.arange(3)
        colours = np.tile([0.114, 0.587, 0.299], (3, 1)) if grey else np.eye(3)[channels]
        views = [self._degrade(self._clutter(view), colours, grey) for view in views]
        return [self._mirror(view) for view in views] if rng.random() < 0.5 else views

    def _from_clip(self) -> tuple[ViewMaker, ViewMaker]:
        rng = self._rng
        clip, other = self._similar_two(self._footage.clips, 6)
        at = int(rng.integers(len(clip)))
        nearby = clip[max(0, at - NEARBY_FRAMES) : at + NEARBY_FRAMES]

        def view_of(frames: list[Sighting]) -> View:
            return self._view(frames[rng.integers(len(frames))], 0.6)

        if other is clip:
            return lambda: view_of(nearby), lambda: self._hidden(view_of(clip))
        return lambda: view_of(nearby), lambda: view_of(other)

    def _from_still(self) -> tuple[ViewMaker, ViewMaker]:
        return self._still_makers(*self._similar_two(self._footage.stills, 40))

    def _from_region(self) -> tuple[ViewMaker, ViewMaker]:
        """A part of an object: users also box heads and torsos, and the box must not spread."""
        share, place = self._rng.uniform(0.3, 0.9, 2), self._rng.random(2)

        def part(still: Sighting) -> Sighting:
            size = np.maximum(still.box[2:] * share, 12)
            corner = still.box[:2] + place * (still.box[2:] - size)
            return Sighting(still.image, np.concatenate([corner, size]))

        return self._still_makers(*map(part, self._similar_two(self._footage.stills, 40)))

    def _still_makers(self, still: Sighting, other: Sighting) -> tuple[ViewMaker, ViewMaker]:
        def target() -> View:
            return self._view(still, 1.0)

        if other.image is still.image:
            return target, lambda: self._hidden(target())
        return target, lambda: self._view(other, 1.0)

    def _from_cutout(self) -> tuple[ViewMaker, ViewMaker]:
        """One object on changing backgrounds, so that the background says nothing about it."""
        rng = self._rng
        cutout, other = self._similar_two(self._footage.cutouts, 5)

        def view_of(layer: Array) -> View:
            box, patch = np.array([0.0, 0.0, *layer.shape[1::-1]]), self._backdrop()
            layer = layer[:, ::-1] if rng.random() < 0.1 else layer
            placed = self._window(box, 1.0).to_patch(box)
            return View(patch, _paste(patch, layer, placed, rng.normal(0, 12)))

        return lambda: view_of(cutout), lambda: view_of(other)

    def _similar_two(self, pool: list[Item], reach: int) -> tuple[Item, Item]:
        """Footage keeps similar things next to each other."""
        at, step = self._rng.integers(len(pool)), self._rng.integers(1, reach + 1)
        return pool[at], pool[(at + step * self._rng.choice([-1, 1])) % len(pool)]

    def _tint(self) -> Array:
        """A change of hue, as an offset to B, G and R."""
        hue = self._rng.uniform(0, 2 * np.pi) + np.arange(3) * 2 * np.pi / 3
        return self._rng.uniform(25, 55) * np.cos(hue)

    def _hidden(self, view: View) -> View:
        """The target painted over with the far side of its own patch."""
        elsewhere = np.roll(view.patch, self._side // 2, (0, 1))
        opacity = _soft_ellipse(self._side, view.box, 1.45)
        return View(cv2.blendLinear(elsewhere, view.patch, opacity, 1 - opacity), view.box)

    def _cutout(self) -> Array:
        return self._footage.cutouts[self._rng.integers(len(self._footage.cutouts))]

    def _backdrop(self) -> Array:
        footage, rng = self._footage, self._rng
        scenes = footage.stills or footage.clips[rng.integers(len(footage.clips))]
        image = scenes[rng.integers(len(scenes))].image
        middle = rng.uniform(0.25, 0.75, 2) * image.shape[1::-1]
        return Window(middle, np.full(2, rng.uniform(0.5, 1.5)), self._side).crop(image)

    def _window(self, box: Array, strength: float) -> Window:
        """Where a tracker would look if its last box were somewhat wrong."""
        rng = self._rng
        scale, aspect, squeeze = np.exp(rng.normal(0, [0.18, 0.14, 0.08 * strength]))
        believed = from_centre(centre(box), box[2:] * scale * (aspect, 1 / aspect))
        scales = Window.around(believed, self._side).scale * (squeeze, 1 / squeeze)
        offset = rng.uniform(-1, 1, 2) * (self._side - TARGET_SIDE) * 0.4
        return Window(centre(box) - offset * scales, scales, self._side)

    def _view(self, sighting: Sighting, strength: float) -> View:
        rng, window = self._rng, self._window(sighting.box, strength)
        angle = rng.normal(0, 0.16) * strength * (rng.random() < 0.5)
        cos, sin = np.cos(angle), np.sin(angle)
        middle = centre(sighting.box)
        # Turning the window about the target leaves the target's place in the patch unchanged.
        turned = middle + np.array([[cos, -sin], [sin, cos]]) @ (window.middle - middle)
        patch = Window(turned, window.scale, self._side).crop(sighting.image, angle)
        return View(patch, window.to_patch(sighting.box))

    def _clutter(self, view: View) -> View:
        """Add a neighbour and an occluder. The box keeps the target's whole extent."""
        rng, size = self._rng, view.box[2:]
        if self._footage.cutouts and rng.random() < 0.3:
            heading = rng.uniform(0, 2 * np.pi)
            reach = rng.uniform(0.55, 1.4) * size * (np.cos(heading), np.sin(heading))
            place = from_centre(centre(view.box) + reach, size * rng.uniform(0.6, 1.2, 2))
            _paste(view.patch, self._cutout(), place, rng.normal(0, 30))
        if rng.random() < 0.15:
            cover = size * rng.uniform(0.3, rng.permutation([0.7, 1.8]))
            place = from_centre(centre(view.box) + rng.uniform(-0.6, 0.6, 2) * size, cover)
            left, top = place[:2].clip(0).astype(int)
            right, bottom = (place[:2] + place[2:]).clip(0).astype(int)
            view.patch[top:bottom, left:right] = self._backdrop()[top:bottom, left:right]
        return view

    def _degrade(self, view: View, colours: Array, grey: bool) -> View:
        rng, patch = self._rng, view.patch
        if rng.random() < 0.35:
            side = int(self._side * rng.uniform(0.3, 0.8))
            patch = cv2.resize(cv2.resize(patch, (side, side)), patch.shape[:2])
        if rng.random() < 0.2:
            width, height = rng.permutation([rng.integers(6), rng.integers(2)]) * 2 + 1
            patch = cv2.blur(patch, (int(width), int(height)))
        gains = np.exp(rng.normal(-0.05, 0.28) + rng.normal(0, 0.06, (3, 1)) * (not grey))
        lighting = np.column_stack([colours * gains, np.full(3, rng.normal(0, 12))])
        return View(cv2.transform(patch, lighting), view.box)

    def _mirror(self, view: View) -> View:
        x, y, width, height = view.box
        return View(cv2.flip(view.patch, 1), np.array([self._side - x - width, y, width, height]))


def _paste(patch: Array, cutout: Array, box: Array, degrees: float) -> Array:
    """Draw a BGRA cut-out into the box, turned about its centre. Returns the box it then fills."""
    width, height = box[2:].round().clip(2).astype(int)
    layer = cv2.resize(cutout, (width, height), interpolation=cv2.INTER_AREA)
    pivot = np.array([width - 1, height - 1]) / 2
    placement = cv2.getRotationMatrix2D(tuple(pivot), degrees, 1)
    placement[:, 2] += centre(box) - 0.5 - pivot
    layer = cv2.warpAffine(layer, placement, patch.shape[:2])
    opacity = layer[..., 3].astype(np.float32) / 255
    patch[:] = cv2.blendLinear(np.ascontiguousarray(layer[..., :3]), patch, opacity, 1 - opacity)
    filled = np.array(cv2.boundingRect((opacity > 0.4).astype(np.uint8)), float)
    return filled if filled[2:].min() >= 4 else box


def _soft_ellipse(side: int, box: Array, scale: float) -> Array:
    """1 inside the ellipse that the box, so scaled, holds, fading to 0 at its rim."""
    steps = np.arange(side, dtype=np.float32)
    along_x, along_y = ((steps - centre(box)[:, None]) / (box[2:, None] * scale / 2)) ** 2
    return (4 * (1 - along_x - along_y[:, None])).clip(0, 1).astype(np.float32)


def _tinted(view: View, tint: Array) -> View:
    if not tint.any():
        return view
    opacity = _soft_ellipse(len(view.patch), view.box, 0.95)
    shifted = cv2.transform(view.patch, np.column_stack([np.eye(3), tint]))
    return View(cv2.blendLinear(shifted, view.patch, opacity, 1 - opacity), view.box)


def sample_batch(
    footage: Footage, pairs: int, side: int, rng: np.random.Generator, strangers: int = 0
) -> tuple[Array, Array]:
    """Patches and boxes. Rows i and pairs + i show one target; row 2 * pairs + i lacks it."""
    sampler = PairSampler(footage, side, rng)
    groups = [sampler.pair(with_stranger=index < strangers) for index in range(pairs)]
    views = [group[at] for at in range(3) for group in groups if at < len(group)]
    return np.stack([v.patch for v in views]), np.array([v.box for v in views], np.float32)
