"""Choosing what runs a network: int8 ONNX Runtime on a CPU, or an fp16 CUDA graph on a GPU."""

import ctypes
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.core.onnx_runtime import OnnxRuntime
from adnet_ros.core.weights import check_weights

if TYPE_CHECKING:
    from torch import nn

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NetworkSpec:
    """What a runtime needs to know of a network, without importing torch."""

    name: str
    build: Callable[[], "nn.Module"]
    examples: dict[str, tuple[Array, ...]]  # the inputs of each method that is run
    varies: Literal["side", "batch"] = "side"  # what may change in the first input's shape


class Runtime(Protocol):
    description: str
    device: str

    def run(self, method: str, *inputs: Array) -> list[Array]:
        """Call a method of the network. Inputs and outputs are uint8 or float32."""


def open_runtime(spec: NetworkSpec, weights: Path, device: str, threads: int) -> Runtime:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise InputError(f"device must be auto, cpu, cuda or cuda:N; got {device!r}.")
    if threads < 1:
        raise InputError(f"threads must be at least 1; got {threads}.")
    check_weights(weights, spec.name)
    runtime: Runtime | None = None
    if device != "cpu":
        try:
            runtime = _open_cuda(spec, weights, "cuda" if device == "auto" else device)
        except (RuntimeError, OSError, ImportError) as error:
            if device != "auto":
                raise InputError(f"Cannot use device {device}: {error}") from error
            level = logging.WARNING if has_nvidia_driver() else logging.DEBUG
            log.log(level, "Not using the GPU: %s", error)
    runtime = runtime or OnnxRuntime(weights, list(spec.examples), threads)
    log.info("Running on %s.", runtime.description)
    return runtime


def has_nvidia_driver() -> bool:
    """Asked before torch is imported, which costs seconds and hundreds of megabytes."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def _open_cuda(spec: NetworkSpec, weights: Path, device: str) -> Runtime:
    if not has_nvidia_driver():
        raise RuntimeError("no NVIDIA driver was found.")
    if not find_spec("torch"):
        raise RuntimeError("torch is not installed; install adnet_ros with its `gpu` extra.")
    from adnet_ros.core.torch_runtime import CudaGraphRuntime, load_network

    return CudaGraphRuntime(load_network(spec, weights), spec.examples, device)
