"""One target as the paper's network knows it: its own fc4 to fc7, adapted online (section 4.3)."""

import copy
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from adnet_ros.core.actions import PAPER_ACTIONS
from adnet_ros.core.boxes import Array, iou
from adnet_ros.core.runtime import Runtime
from adnet_ros.core.torch_runtime import mixed_precision
from adnet_ros.tracker.patch import samples
from adnet_ros.tracker.patch.network import Head
from adnet_ros.tracker.settings import PatchSettings
from adnet_ros.tracker.walk import empty_history

CHUNK = 16  # patches in one run of the trunk
MOMENTUM, WEIGHT_DECAY = 0.9, 0.0005
ACTION_BATCH, POSITIVE_BATCH, HARD_NEGATIVES, MINED_NEGATIVES = 64, 32, 64, 256
BEST_CANDIDATES = 5
NEAR_SPREAD = 0.25
FIRST_SAMPLES_KEPT = 300  # more of them measured far worse
NO_HISTORY = empty_history(PAPER_ACTIONS)


@dataclass(frozen=True)
class PatchObservation:
    model: "PatchModel"
    image: Array
    start: Array
    recognition: float = 1.0
    _features: dict[bytes, Array] = field(default_factory=dict)

    def policy_inputs(self, box: Array, history: Array) -> tuple[Array, ...]:
        if (key := box.tobytes()) not in self._features:
            self._features[key] = self.model.features(self.image, box[None])
        return self._features[key], history[None]

    def action_logits(self, box: Array, history: Array) -> Array:
        return self.model.act(*self.policy_inputs(box, history))[0][0]

    def confidence(self, box: Array) -> float:
        return float(self.model.act(*self.policy_inputs(box, NO_HISTORY))[1][0])

    def settle(self, box: Array) -> Array:
        return box


class PatchModel:
    actions = PAPER_ACTIONS
    rival_score = 0.0

    def __init__(
        self,
        runtime: Runtime,
        head: Head,
        settings: PatchSettings,
        seed: int,
        image: Array,
        box: Array,
    ) -> None:
        self._runtime, self._settings, self._rng = runtime, settings, np.random.default_rng(seed)
        self._head, self._device = head, torch.device(runtime.device)
        self._frames, self._has_new_samples = 0, False
        # The frozen trunk's features are kept, so that an update never runs it.
        self._memory: deque[tuple[Array, Array, Array]] = deque(maxlen=settings.memory_frames)
        if settings.first_iterations or settings.adapt_every:
            self._head = copy.deepcopy(head)
            self._remember(image, box, settings.first_samples)
            self._first = tuple(column[:FIRST_SAMPLES_KEPT].copy() for column in self._memory[0])
            self._train(settings.first_iterations)

    def features(self, image: Array, boxes: Array) -> Array:
        chunks = (
            samples.patches_of(image, boxes[at : at + CHUNK]) for at in range(0, len(boxes), CHUNK)
        )
        return np.concatenate([self._runtime.run("embed", chunk)[0] for chunk in chunks])

    @torch.no_grad()
    def act(self, features: Array, history: Array) -> list[Array]:
        return [
            x.cpu().numpy() for x in self._head.act(self._tensor(features), self._tensor(history))
        ]

    def probability(self, score: float, needed: float) -> float:
        return score

    def observe(self, image: Array, box: Array, failures: int, coasted: int) -> PatchObservation:
        self._frames += 1 + coasted
        return PatchObservation(self, image, box)

    def redetect(
        self, image: Array, box: Array, failures: int, hints: Sequence[Array]
    ) -> PatchObservation:
        if self._has_new_samples:  # the target's looks may have changed since the last update
            self._train(self._settings.online_iterations)
        wide = min(1.5, 0.6 * 1.15 ** min(failures, 10))
        spreads = np.resize([(wide, 0.05), (NEAR_SPREAD, 0.05)], (self._settings.candidates, 2))
        boxes = samples.scatter(box, spreads, self._rng)
        for at, hint in enumerate(hints[: len(boxes) // 4] if failures else ()):
            boxes[at] = hint
        with torch.no_grad():
            scores = self._target_scores(self._tensor(self.features(image, boxes)))
        best = boxes[scores.topk(BEST_CANDIDATES).indices.cpu().numpy()]
        # The mean of boxes on different objects would be on none.
        agreeing = best[iou(best, best[0]) > samples.ONLINE.background_overlap]
        return PatchObservation(self, image, agreeing.mean(0))

    def adapt(self, observation: PatchObservation, box: Array) -> None:
        settings = self._settings
        if settings.adapt_every:
            self._remember(observation.image, box, settings.online_samples)
            self._has_new_samples = True
            if self._frames >= settings.adapt_every:
                self._frames = 0
                self._train(settings.online_iterations)

    def miss(self, observation: PatchObservation) -> None:
        """The paper keeps nothing of a failed frame."""

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    def _target_scores(self, features: Tensor) -> Tensor:
        """Logits rather than probabilities, which all round to 0 or 1."""
        return self._head.fc7(self._head.hidden(features)).diff()[:, 0]

    def _remember(self, image: Array, truth: Array, count: int) -> None:
        boxes, actions, classes = samples.labelled_boxes(truth, count, samples.ONLINE, self._rng)
        self._memory.append((self.features(image, boxes), actions, classes))

    def _train(self, iterations: int) -> None:
        head, rng, self._has_new_samples = self._head, self._rng, False
        arrays = [np.concatenate(column) for column in zip(self._first, *self._memory, strict=True)]
        features, actions, classes = map(self._tensor, arrays)
        sampler = samples.BatchSampler(*arrays[1:])
        optimiser = torch.optim.SGD(
            head.parameters(),
            self._settings.learning_rate,
            MOMENTUM,
            weight_decay=WEIGHT_DECAY,
            fused=True,
        )
        with _seeded(self._device, int(rng.integers(2**31))), torch.enable_grad():
            for _ in range(iterations):
                steering = self._tensor(sampler.balanced_actions(ACTION_BATCH, rng))
                positives = self._tensor(sampler.of_class(1, POSITIVE_BATCH, rng))
                negatives = self._tensor(sampler.of_class(0, MINED_NEGATIVES, rng))
                with mixed_precision(self._device):
                    with torch.no_grad():
                        hardest = self._target_scores(features[negatives]).argsort(descending=True)
                    judged = torch.cat([positives, negatives[hardest[:HARD_NEGATIVES]]])
                    hidden = head.train().hidden(features[torch.cat([steering, judged])])
                    head.eval()
                    loss = functional.cross_entropy(
                        head.fc6(hidden[:ACTION_BATCH]), actions[steering]
                    )
                    loss += functional.cross_entropy(
                        head.fc7(hidden[ACTION_BATCH:]), classes[judged]
                    )
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()


@contextmanager
def _seeded(device: torch.device, seed: int) -> Iterator[None]:
    """For dropout. The caller's own random numbers are left as they were."""
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield
