"""The torch paths: the eager reference, and fp16 CUDA graphs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from adnet_ros.core.boxes import Array
from adnet_ros.core.runtime import NetworkSpec

WARM_UP_RUNS = 3

Captured = tuple[torch.cuda.CUDAGraph, list[Tensor], list[Tensor]]  # with its inputs and outputs


def load_network(spec: NetworkSpec, weights: Path) -> nn.Module:
    network = spec.build()
    network.load_state_dict(load_file(weights))
    return network.eval()


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def mixed_precision(device: torch.device) -> torch.autocast:
    """For learning: bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    native = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if device.type == "cuda"
        else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native, cache_enabled=False)


class EagerRuntime:
    """Plain float32 torch, which the tuned paths are held to."""

    description, device = "the CPU (eager torch)", "cpu"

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
    """A method is captured once for each input shape, and then replayed with a single launch."""

    def __init__(
        self, network: nn.Module, examples: dict[str, tuple[Array, ...]], device: str
    ) -> None:
        if not torch.cuda.is_available():
            raise RuntimeError(f"torch {torch.__version__} finds no usable CUDA device.")
        self.device = device
        self._network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._graphs: dict[tuple[str, tuple[int, ...]], Captured] = {}
        for name, inputs in examples.items():
            if not all(np.isfinite(output).all() for output in self.run(name, *inputs)):
                raise RuntimeError("the GPU gave results that are not finite.")
        self.description = f"{torch.cuda.get_device_name(device)} (fp16 CUDA graphs)"

    def _capture(self, name: str, example: tuple[Array, ...]) -> Captured:
        method = getattr(self._network, name)
        inputs = [torch.tensor(array, device=self.device) for array in example]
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
        with torch.cuda.device(torch.device(self.device)):
            if (key := (method, inputs[0].shape)) not in self._graphs:
                self._graphs[key] = self._capture(method, inputs)
            graph, buffers, outputs = self._graphs[key]
            for buffer, array in zip(buffers, inputs, strict=True):
                buffer.copy_(torch.from_numpy(array))
            graph.replay()
            return [output.cpu().numpy() for output in outputs]
