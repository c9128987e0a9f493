"""The CPU path: the exported int8 graphs under ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import onnxruntime

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.core.weights import DIGEST_KEY, digest, graph_path


class OnnxRuntime:
    device = "cpu"

    def __init__(self, weights: Path, methods: Sequence[str], threads: int) -> None:
        self.description = f"the CPU (int8 ONNX Runtime, threads: {threads})"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._sessions = {}
        wanted = digest(weights)
        for method in methods:
            path = graph_path(weights, method)
            remedy = "Copy the .onnx files that training wrote together with the weights."
            try:
                session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            except Exception as error:  # ONNX Runtime's errors share no narrower base class
                raise InputError(f"Cannot load {path}. {remedy} ({error})") from None
            if session.get_modelmeta().custom_metadata_map.get(DIGEST_KEY) != wanted:
                raise InputError(f"{path} was not made from {weights.name}. {remedy}")
            self._sessions[method] = session, [entry.name for entry in session.get_inputs()]

    def run(self, method: str, *inputs: Array) -> list[Array]:
        session, names = self._sessions[method]
        outputs: list[Array] = session.run(None, dict(zip(names, inputs, strict=True)))
        return outputs
