"""Follow a target that is shown once."""

from adnet_ros.core.boxes import Box
from adnet_ros.tracker.track import State, Track
from adnet_ros.tracker.tracker import MultiTracker, Tracker

__all__ = ["Box", "MultiTracker", "State", "Track", "Tracker"]
