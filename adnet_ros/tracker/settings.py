"""Everything that a tracker profile can set."""

from pathlib import Path

from adnet_ros.core.settings import PROFILES, Settings, described, ranged, read_profile


class TrackerSettings(Settings):
    weights: Path = described(
        PROFILES / "default.safetensors", "The weights file, relative to the profile."
    )
    max_steps: int = ranged(12, 0, 100, "The most actions in one frame's walk.")
    position_rate: float = ranged(0.5, 0, 1, "How much of the walk's shift the box takes.")
    size_rate: float = ranged(0.5, 0, 1, "How much of the walk's change of size the box takes.")
    online_share: float = ranged(0.6, 0, 1, "The online filter's share of the confidence.")
    motion_prior: float = ranged(0.3, 0, 1, "How much a peak far from the last box is discounted.")
    calm_confidence: float = ranged(
        0.5, 0, 1, "From here up, a slow target gets a small window at under half the cost."
    )
    keep_confidence: float = ranged(0.35, 0, 1, "Below this, a target is `UNCERTAIN`.")
    follow_confidence: float = ranged(0.15, 0, 1, "Below this, an uncertain box stays in place.")
    return_confidence: float = ranged(0.45, 0, 1, "What a lost target needs, near its last box.")
    elsewhere_confidence: float = ranged(0.6, 0, 1, "What a lost target needs anywhere else.")
    lost_after: int = ranged(5, 1, 1000, "Frames in a row without confidence until `LOST`.")
    redetect: bool = described(True, "Whether to search more widely when confidence drops.")
    learn_confidence: float = ranged(0.35, 0, 1, "Below this, nothing is learned from a frame.")
    adapt_every: int = ranged(3, 0, 1000, "Confident frames between online updates; 0 is never.")
    memory_rate: float = ranged(0.03, 0.001, 0.5, "The weight of each online update's samples.")
    scout_every: int = ranged(
        12, 0, 1000, "Confident frames between looks elsewhere for look-alikes; 0 is never."
    )


def load_settings(profile: str | Path) -> TrackerSettings:
    values, path = read_profile(profile)
    settings = TrackerSettings.checked(values, f"Profile {path}")
    return settings.model_copy(update={"weights": path.parent / settings.weights.expanduser()})
