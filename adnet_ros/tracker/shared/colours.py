"""Colour in forms that a linear match can use."""

import cv2
import numpy as np

from adnet_ros.core.boxes import Array

# From BGR to brightness, blue against yellow, and red against green.
OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -0.5, -0.5], [0, -0.87, 0.87]], np.float32)
# Plane waves through that space. Their sines and cosines agree only for similar colours.
_WAVES = np.array(
    [[1.5, 3.5, 1, 1, 1, 2, -2, 0], [0, 0, 4, -2, -2, 0, 6, -6], [0, 0, 0, 3.5, -3.5, 7, 3.5, 3.5]],
    np.float32,
)
COLOUR_CHANNELS = 2 * _WAVES.shape[1]
_FREQUENCIES = OPPONENTS.T @ np.hstack([_WAVES, _WAVES])
_PHASES = np.repeat(np.array([np.pi / 2, 0], np.float32), _WAVES.shape[1])


def colour_codes(patch: Array, cells: int) -> Array:
    """A vector of length 1 for each cell's mean colour, mostly relative to the patch's exposure."""
    colours = cv2.resize(patch, (cells, cells), interpolation=cv2.INTER_AREA)
    exposure = 0.7 * sum(cv2.mean(colours)) / 3 + 43
    angles = colours.reshape(-1, 3).astype(np.float32) @ (_FREQUENCIES / exposure) + _PHASES
    return (np.sin(angles) * (2 / COLOUR_CHANNELS) ** 0.5).reshape(cells, cells, -1)
