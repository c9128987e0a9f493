"""Tighten the boxes of a detector or a multi-object tracker."""

from adnet_ros.refiner.refiner import Refiner

__all__ = ["Refiner"]
