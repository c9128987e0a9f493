"""The tuned paths are held to the eager model."""

import logging

import numpy as np
import pytest

torch, onnx = pytest.importorskip("torch"), pytest.importorskip("onnx")

from adnet_ros.core import runtime, torch_runtime
from adnet_ros.core.boxes import iou
from adnet_ros.core.weights import graph_path
from adnet_ros.core.window import Window
from adnet_ros.refiner.graphs import SPECS as REFINER_SPECS
from adnet_ros.refiner.settings import RefinerSettings
from adnet_ros.refiner.views import crop_window
from adnet_ros.tracker import Tracker
from adnet_ros.tracker.loop import TargetLoop
from adnet_ros.tracker.patch.graphs import PATCH_NETWORK
from adnet_ros.tracker.patch.samples import patches_of
from adnet_ros.tracker.settings import load_settings
from adnet_ros.tracker.shared import graphs
from adnet_ros.tracker.shared.model import SharedFeatureModel

SPEC, SETTINGS = graphs.SHARED_FEATURE_NETWORK, load_settings("default")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


class HalfPrecisionOnCpu:
    """The arithmetic of the CUDA path, without the graph."""

    def __init__(self):
        self.network = torch_runtime.load_network(SPEC, SETTINGS.weights)

    def run(self, method, *inputs):
        call = getattr(self.network, method)
        return [
            x.numpy() for x in torch_runtime.in_half_precision(call, *map(torch.tensor, inputs))
        ]


@pytest.fixture(scope="module")
def eager():
    torch.set_num_threads(1)
    return torch_runtime.EagerRuntime(torch_runtime.load_network(SPEC, SETTINGS.weights))


def opened(kind):
    if kind == "half":
        return HalfPrecisionOnCpu()
    return runtime.open_runtime(SPEC, SETTINGS.weights, kind, threads=1)


def outputs(runner, images, boxes, side):
    window = Window.around(boxes[0], side)
    first, later = (window.crop(images[at])[None] for at in (0, 3))
    box = window.to_patch(boxes[0]).astype(np.float32)[None]
    (template,) = runner.run("describe", runner.run("observe", first, graphs.NO_TEMPLATE)[3], box)
    confidence, maps, appearance, _ = runner.run("observe", later, template)
    logits, _ = runner.run(
        "act", maps, box[None], np.zeros((1, 1, graphs.HISTORY_SIZE), np.float32)
    )
    return template, confidence, maps, appearance, logits


@pytest.mark.parametrize("side", [128, 224])
@pytest.mark.parametrize(
    ("kind", "tolerance"),
    [("cpu", 0.2), ("half", 0.02), pytest.param("cuda", 0.02, marks=needs_gpu)],
)
def test_outputs_are_close_to_the_eager_model(eager, images, boxes, side, kind, tolerance):
    tuned, reference = (outputs(r, images, boxes, side) for r in (opened(kind), eager))
    for ours, wanted in zip(tuned, reference, strict=True):
        assert ours.shape == wanted.shape and ours.dtype == np.float32
        assert np.linalg.norm(ours - wanted) < tolerance * np.linalg.norm(wanted)


@pytest.mark.parametrize("kind", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_boxes_are_close_to_the_eager_model(eager, images, boxes, kind):
    def follow(runner):
        model = SharedFeatureModel(runner, SETTINGS, images[0], boxes[0])
        loop = TargetLoop(model, SETTINGS, images[0], boxes[0])
        return np.array([loop.update(image).box for image in images[1:]])

    assert iou(follow(opened(kind)), follow(eager)).mean() > 0.92


@pytest.mark.parametrize(
    ("kind", "tolerance"), [("cpu", 0.25), pytest.param("cuda", 0.02, marks=needs_gpu)]
)
def test_the_patch_networks_features_are_close_to_the_eager_model(images, boxes, kind, tolerance):
    weights, patches = load_settings("paper").weights, patches_of(images[0], np.array(boxes[:5]))
    eager = torch_runtime.EagerRuntime(torch_runtime.load_network(PATCH_NETWORK, weights))
    tuned = runtime.open_runtime(PATCH_NETWORK, weights, kind, threads=1)
    (ours,), (wanted,) = tuned.run("embed", patches), eager.run("embed", patches)
    assert np.linalg.norm(ours - wanted) < tolerance * np.linalg.norm(wanted)


@pytest.mark.parametrize("kind", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_the_refiners_edges_are_close_to_the_eager_model(images, boxes, kind):
    spec, weights = REFINER_SPECS["edges"], RefinerSettings().weights
    crops = np.stack([crop_window(box).crop(images[0]) for box in boxes[:9:3]])
    eager = torch_runtime.EagerRuntime(torch_runtime.load_network(spec, weights))
    tuned = runtime.open_runtime(spec, weights, kind, threads=1)
    (ours,), (wanted,) = tuned.run("embed", crops), eager.run("embed", crops)
    assert np.abs(ours - wanted).sum(-1).mean() / 2 < 1  # pixels between the edges


@pytest.mark.parametrize(("profile", "method"), [("default", "observe"), ("paper", "embed")])
def test_int8_products_cannot_saturate_without_vnni(profile, method):
    """Such CPUs add two products of a uint8 and a weight into an int16."""
    graph = onnx.load(graph_path(load_settings(profile).weights, method)).graph
    tensors = map(onnx.numpy_helper.to_array, graph.initializer)
    kernels = [
        tensor.astype(int) for tensor in tensors if tensor.dtype == np.int8 and tensor.ndim == 4
    ]
    assert len(kernels) == sum(node.op_type == "Conv" for node in graph.node)
    assert 2 * 255 * max(np.abs(kernel).max() for kernel in kernels) < 2**15


def test_a_gpu_that_fails_its_first_kernel_is_left_by_auto_and_refused_as_cuda(monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("no kernel image is available")

    monkeypatch.setattr(runtime, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.nn.Module, "to", fail)
    with caplog.at_level(logging.INFO, "adnet_ros"):
        Tracker(device="auto")
    assert "no kernel image" in caplog.text and "Running on the CPU" in caplog.text
    with pytest.raises(ValueError, match="Cannot use device cuda: no kernel image"):
        Tracker(device="cuda")
