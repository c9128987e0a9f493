"""A profile's network, loaded once and shared by all its targets."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import needs_extra
from adnet_ros.core.runtime import NetworkSpec, open_runtime
from adnet_ros.tracker.patch.graphs import PATCH_NETWORK
from adnet_ros.tracker.protocol import TargetModel
from adnet_ros.tracker.settings import SharedFeatureSettings, TrackerSettings
from adnet_ros.tracker.shared.graphs import SHARED_FEATURE_NETWORK
from adnet_ros.tracker.shared.model import SharedFeatureModel

SPECS: dict[str, NetworkSpec] = {
    spec.name: spec for spec in (SHARED_FEATURE_NETWORK, PATCH_NETWORK)
}


@dataclass(frozen=True)
class Engine:
    new_model: Callable[[Array, Array], TargetModel[Any]]  # from an image and the box in it
    limit_torch: Callable[[], AbstractContextManager[object]] = nullcontext


def open_engine(settings: TrackerSettings, device: str, threads: int, seed: int) -> Engine:
    spec = SPECS[settings.network]
    runtime = open_runtime(spec, settings.weights, device, threads)
    if isinstance(settings, SharedFeatureSettings):
        return Engine(partial(SharedFeatureModel, runtime, settings))
    with needs_extra("paper"):
        from adnet_ros.core.torch_runtime import load_network, torch_threads
        from adnet_ros.tracker.patch.model import PatchModel

    head: Any = load_network(spec, settings.weights).get_submodule("head").to(runtime.device)
    return Engine(
        partial(PatchModel, runtime, head, settings, seed), partial(torch_threads, threads)
    )
