"""Everything that a refiner profile can set."""

from pathlib import Path
from typing import Literal

from adnet_ros.core.settings import PROFILES, Settings, described, ranged, read_profile

REFINER_PROFILES = PROFILES / "refiner"


class RefinerSettings(Settings):
    network: Literal["edges", "pool5"] = described("edges", "`edges`, or the paper's `pool5`.")
    weights: Path = described(
        REFINER_PROFILES / "default.safetensors", "The weights file, relative to the profile."
    )
    max_steps: int = ranged(100, 1, 1000, "A run that has not terminated by then has failed.")
    runs: int = ranged(3, 1, 9, "The runs that must all succeed. Their boxes are averaged.")
    start_spread: int = ranged(1, 0, 20, "The most pixels that a run's edges start off by.")
    min_value: float = ranged(
        0.3, -100, 3, "A run also terminates when no move has a Q-value above this."
    )
    second_looks: float = ranged(
        0.3, 0, 1, "The share of a frame's boxes that may be corrected again, if they moved far."
    )
    detection_share: float = ranged(
        0.3, 0, 1, "How much of its correction a box without an id takes."
    )
    heed_occlusion: bool = described(
        True, "Whether a box moves less where its object may be hidden."
    )
    fine_tune_every: int = ranged(
        0, 0, 1000, "A target's frames between online updates of its agent; 0 is never."
    )
    online_rate: float = ranged(0.05, 0, 1, "The share of its error that an online step removes.")
    max_agents: int = ranged(256, 1, 10000, "Targets with an agent; the longest unseen goes first.")
    forget_after: int = ranged(90, 1, 10**6, "Frames without a target until its agent is dropped.")
    discount: float = ranged(0.3, 0, 0.99, "Q-learning's gamma.")
    replay_size: int = ranged(50000, 100, 10**6, "Training: the transitions kept for replay.")
    batch_size: int = ranged(512, 1, 4096, "Training: the transitions replayed in each step.")
    new_transitions: int = ranged(128, 1, 1024, "Training: the transitions added in each step.")
    learning_rate: float = ranged(0.003, 0, 1, "Training: Adam's peak rate in Q-learning.")


def load_settings(profile: str | Path) -> RefinerSettings:
    values, path = read_profile(profile, REFINER_PROFILES)
    base = read_profile(
        "paper" if values.get("network") == "pool5" else "default", REFINER_PROFILES
    )
    settings = RefinerSettings.checked(base[0] | values, f"Refiner profile {path}")
    folder = path.parent if "weights" in values else REFINER_PROFILES
    return settings.model_copy(update={"weights": folder / settings.weights.expanduser()})


def lacks_shipped_weights(settings: RefinerSettings) -> bool:
    return settings.weights.parent == REFINER_PROFILES and not settings.weights.exists()
