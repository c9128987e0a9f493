"""The torch paths: the eager reference, and fp16 CUDA graphs."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from adnet_ros.core.boxes import Array
from adnet_ros.core.runtime import NetworkSpec

WARM_UP_RUNS = 3


def load_network(spec: NetworkSpec, weights: Path) -> nn.Module:
    network = spec.build()
    network.load_state_dict(load_file(weights))
    return network.eval()


class EagerRuntime:
    """Plain float32 torch, which the tuned paths are held to."""

    description = "the CPU (eager torch)"

    def __init__(self, network: nn.Module) -> None:
        self._network = network

    @torch.no_grad()
    def run(self, method: str, *inputs: Array) -> list[Array]:
        outputs = getattr(self._network, method)(*map(torch.tensor, inputs))
        return [output.numpy() for output in outputs]


def in_half_precision(method: Callable[..., Sequence[Tensor]], *inputs: Tensor) -> list[Tensor]:
    """Layers run in fp16; box coordinates stay in float32, which fp16 would round."""
    # A graph cannot be captured with autocast's weight cache on.
    autocast = torch.autocast(inputs[0].device.type, torch.float16, cache_enabled=False)
    with torch.no_grad(), autocast:
        return [output.float().contiguous() for output in method(*inputs)]


class CudaGraphRuntime:
    """Each method is captured once and then replayed, with one launch for all its kernels."""

    def __init__(
        self, network: nn.Module, examples: dict[str, tuple[Array, ...]], device: str
    ) -> None:
        if not torch.cuda.is_available():
            raise RuntimeError(f"torch {torch.__version__} finds no usable CUDA device.")
        self._device = torch.device(device)
        # The graphs read these weights by address, so they must outlive them.
        self._network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        with torch.cuda.device(self._device):
            self._graphs = {name: self._capture(name, inputs) for name, inputs in examples.items()}
        for name, inputs in examples.items():
            if not all(np.isfinite(output).all() for output in self.run(name, *inputs)):
                raise RuntimeError("the GPU gave results that are not finite.")
        self.description = f"{torch.cuda.get_device_name(self._device)} (fp16 CUDA graphs)"

    def _capture(
        self, name: str, example: tuple[Array, ...]
    ) -> tuple[torch.cuda.CUDAGraph, list[Tensor], list[Tensor]]:
        method = getattr(self._network, name)
        inputs = [torch.tensor(array, device=self._device) for array in example]
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP_RUNS):
                in_half_precision(method, *inputs)
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            outputs = in_half_precision(method, *inputs)
        return graph, inputs, outputs

    def run(self, method: str, *inputs: Array) -> list[Array]:
        graph, buffers, outputs = self._graphs[method]
        with torch.cuda.device(self._device):
            for buffer, array in zip(buffers, inputs, strict=True):
                buffer.copy_(torch.from_numpy(array))
            graph.replay()
            return [output.cpu().numpy() for output in outputs]
