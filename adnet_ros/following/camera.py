"""A calibrated camera, from a sensor_msgs CameraInfo."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError

FISHEYE = "equidistant"
DISTORTION_MODELS = ("plumb_bob", "rational_polynomial", FISHEYE)


@dataclass(frozen=True)
class Camera:
    """Points count from the image's corner, as boxes do; CameraInfo's from a pixel's centre."""

    focal: Array
    principal: Array
    distortion: Array
    is_fisheye: bool

    @classmethod
    def of(cls, info: Any, size: tuple[int, int], is_rectified: bool) -> "Camera":
        """For an image of this size, which may have been scaled since the calibration."""
        matrix = np.reshape(info.p if is_rectified else info.k, (3, -1))
        focal, distortion = matrix.diagonal()[:2], np.array([] if is_rectified else info.d)
        if not (np.isfinite([*matrix.ravel(), *distortion]).all() and focal.min() > 0):
            raise InputError("The camera info has no focal length. Calibrate the camera.")
        is_fisheye = info.distortion_model == FISHEYE and not is_rectified
        counts = (4,) if is_fisheye else (4, 5, 8, 12, 14)
        if distortion.any() and (
            info.distortion_model not in DISTORTION_MODELS or len(distortion) not in counts
        ):
            raise InputError(
                f"The distortion model {info.distortion_model!r} with {len(distortion)} values is "
                "unknown. Track on the rectified image, and set rectified:=true."
            )
        region = np.array([info.roi.width or info.width, info.roi.height or info.height])
        scale = np.divide(size, region.clip(min=1))
        binning = max(info.binning_x, 1) / max(info.binning_y, 1)
        if abs(scale[0] / scale[1] * binning - 1) > 0.02:
            raise InputError(
                f"The camera info is for {region[0]}x{region[1]} images, and these are "
                f"{size[0]}x{size[1]}. Use the info that belongs to this image topic."
            )
        principal = matrix[:2, 2] + 0.5 - (info.roi.x_offset, info.roi.y_offset)
        distortion = distortion if distortion.any() else np.zeros(4)
        return cls(focal * scale, principal * scale, distortion, is_fisheye)

    def rays(self, points: Array) -> Array:
        """Through each point, in the optical frame, with z = 1."""
        undistort = cv2.fisheye.undistortPoints if self.is_fisheye else cv2.undistortPoints
        plane = undistort(
            ((points - self.principal) / self.focal)[None], np.eye(3), self.distortion
        )
        return np.column_stack([plane.reshape(-1, 2), np.ones(len(points))])

    def box_in(self, other: "Camera", box: Array) -> Array:
        """The same box in another image through the same lens."""
        scale = other.focal / self.focal
        return np.concatenate(
            [(box[:2] - self.principal) * scale + other.principal, box[2:] * scale]
        )
