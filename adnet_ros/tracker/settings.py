"""Everything that a tracker profile can set."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from adnet_ros.core.errors import InputError
from adnet_ros.core.settings import PROFILES, Settings, described, ranged, read_profile, suggest

Side = Annotated[int, Field(multiple_of=16)]
# Profiles that were saved with these names still open.
RENAMED = {
    f"{name}_confidence": f"{name}_score"
    for name in ("keep", "follow", "return", "elsewhere", "calm", "learn")
}


class LoopSettings(Settings):
    """What every network's profile has. The defaults are those of `default`."""

    network: str = described("shared_features", "`shared_features` or `patch`.")
    weights: Path = described(
        PROFILES / "default.safetensors", "The weights file, relative to the profile."
    )
    max_steps: int = ranged(12, 0, 100, "The most actions in one frame's walk.")
    keep_score: float = ranged(0.34, 0, 1, "Below this, a target is `UNCERTAIN`.")
    follow_score: float = ranged(0.15, 0, 1, "Below this, an uncertain box stays in place.")
    return_score: float = ranged(0.57, 0, 1, "What a target needs after a failure, near its box.")
    elsewhere_score: float = ranged(0.63, 0, 1, "What it needs anywhere else.")
    lost_after: int = ranged(5, 1, 1000, "Frames in a row below `keep_score` until `LOST`.")
    redetect: bool = described(True, "Whether to search more widely when the score drops.")
    redetect_after: int = ranged(
        10, 0, 1000, "Unsure frames before that search: a target is often weak for only a moment."
    )
    follow_redetection: bool = described(
        False, "Whether an uncertain box goes to that search's best."
    )
    adapt_every: int = ranged(
        2, 0, 1000, "Confident frames between routine online updates; 0 turns off all learning."
    )
    coast_frames: int = ranged(
        3, 0, 10, "Frames in a row that may skip the network, while the target's pixels only shift."
    )


class SharedFeatureSettings(LoopSettings):
    network: Literal["shared_features"] = "shared_features"
    window: Side = ranged(160, 96, 320, "The search window's side, where the target spans 48.")
    calm_window: Side = ranged(96, 96, 320, "The same for a calm target. Both are multiples of 16.")
    position_rate: float = ranged(0.65, 0, 1, "How much of the walk's shift the box takes.")
    size_rate: float = ranged(0.42, 0, 1, "How much of the walk's change of size the box takes.")
    online_share: float = ranged(0.65, 0, 1, "The online filter's share of the score.")
    motion_prior: float = ranged(0.5, 0, 1, "How much a peak far from the last box is discounted.")
    calm_score: float = ranged(0.5, 0, 1, "From here up, a steady target gets the calm window.")
    learn_score: float = ranged(0.42, 0, 1, "Below this, nothing is learned from a frame.")
    memory_rate: float = ranged(0.02, 0.001, 0.5, "The weight of each online update's samples.")
    scout_every: int = ranged(
        8, 0, 1000, "Confident frames between looks elsewhere for look-alikes; 0 is never."
    )


class PatchSettings(LoopSettings):
    """The counts are the paper's, under its symbols."""

    first_samples: int = ranged(3000, 20, 20000, "N_I: samples from the first frame.")
    first_iterations: int = ranged(300, 0, 5000, "T_I: SGD iterations on the first frame.")
    online_samples: int = ranged(250, 20, 2000, "N_O: samples from each confident frame.")
    online_iterations: int = ranged(30, 1, 1000, "T_O: SGD iterations in each online update.")
    memory_frames: int = ranged(20, 1, 200, "J: how many confident frames' samples are kept.")
    candidates: int = ranged(256, 5, 4096, "N_det: boxes tried in a re-detection.")
    learning_rate: float = ranged(0.03, 0, 1, "Of the online SGD.")


TrackerSettings = SharedFeatureSettings | PatchSettings
# For each network: its settings, and the shipped profile that gives a user's its other values.
NETWORKS: dict[str, tuple[type[TrackerSettings], str]] = {
    "shared_features": (SharedFeatureSettings, "default"),
    "patch": (PatchSettings, "paper"),
}


def load_settings(profile: str | Path) -> TrackerSettings:
    values, path = read_profile(profile)
    values = {RENAMED.get(name, name): value for name, value in values.items()}
    network = str(values.get("network", LoopSettings().network))
    if network not in NETWORKS:
        raise InputError(f"Profile {path}: network is {network!r}; {suggest(network, NETWORKS)}")
    model, base = NETWORKS[network]
    settings = model.checked(read_profile(base)[0] | values, f"Profile {path}")
    folder = path.parent if "weights" in values else PROFILES
    return settings.model_copy(update={"weights": folder / settings.weights.expanduser()})
