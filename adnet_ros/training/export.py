"""Writing a trained network: fp16 safetensors, and the ONNX graphs that a CPU runs."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import onnx
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from onnxruntime import quantization
from safetensors.torch import save_file
from torch import Tensor, nn

from adnet_ros.core.boxes import Array
from adnet_ros.core.runtime import NetworkSpec
from adnet_ros.core.torch_runtime import load_network
from adnet_ros.core.weights import DIGEST_KEY, digest, graph_path, header

Calibration = Sequence[tuple[Array, ...]]
OPSET = 18


class _Method(nn.Module):
    def __init__(self, network: nn.Module, name: str) -> None:
        super().__init__()
        self.network, self.name = network, name

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(getattr(self.network, self.name)(*inputs))


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, names: list[str], calibration: Calibration) -> None:
        self._feeds = (dict(zip(names, inputs, strict=True)) for inputs in calibration)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._feeds, None)


def export(
    network: nn.Module, spec: NetworkSpec, weights: Path, calibrations: dict[str, Calibration]
) -> None:
    """Methods that have calibration inputs become int8; the rest stay in float32."""
    tensors = {
        name: (value.half() if value.is_floating_point() else value).contiguous().cpu()
        for name, value in network.state_dict().items()
    }
    save_file(tensors, weights, header(spec.name))
    stored = load_network(spec, weights)  # so that both runtimes start from the same rounding
    for method, example in spec.examples.items():
        with _quiet_exporter():
            program = torch.onnx.export(
                _Method(stored, method).eval(),
                tuple(map(torch.from_numpy, example)),
                opset_version=OPSET,
                dynamo=True,
                dynamic_shapes=(_varying_axes(spec, example),),
                verbose=False,
            )
            assert program is not None
            ClearMetadataAndDocStringPass()(program.model)  # stack traces name local paths
            graph = program.model_proto
            onnx.helper.set_model_props(graph, {DIGEST_KEY: digest(weights)})
            if method in calibrations:
                _quantise(graph, graph_path(weights, method), calibrations[method])
            else:
                onnx.save(graph, graph_path(weights, method))


def _varying_axes(spec: NetworkSpec, example: tuple[Array, ...]) -> tuple[object, ...]:
    count = torch.export.Dim("count", max=1024)
    side = 16 * count if example[0].dtype == "uint8" else count  # a patch, or a feature map
    axes = {0: count} if spec.varies == "batch" else {1: side, 2: side}
    return (axes, *[None] * (len(example) - 1))


def _quantise(graph: onnx.ModelProto, path: Path, calibration: Calibration) -> None:
    kinds = ("Conv", "Add", "Relu")
    outputs = {node.output[0] for node in graph.graph.node if node.op_type in kinds}
    float_sums = [
        node.name
        for node in graph.graph.node
        if node.op_type == "Add" and not set(node.input) <= outputs
    ]
    quantization.quantize_static(
        graph,
        path,
        _Reader([entry.name for entry in graph.graph.input], calibration),
        op_types_to_quantize=list(kinds),
        nodes_to_exclude=float_sums,
        per_channel=True,
        # Without VNNI, x86 adds pairs of products in 16 bits; 7-bit weights cannot saturate them.
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
    )


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """The exporter and the quantiser warn of optional packages and steps that do not apply."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(logging.NOTSET)
