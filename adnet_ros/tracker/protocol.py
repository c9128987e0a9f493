"""What the tracking loop asks of a network. Boxes are in image pixels."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from adnet_ros.core.actions import ActionTable
from adnet_ros.core.boxes import Array


class Observation(Protocol):
    """One look at one frame."""

    @property
    def start(self) -> Array:
        """The box that the walk starts from."""

    @property
    def recognition(self) -> float:
        """From 0 to 1: how far it is the object first shown, whatever has been learned since."""

    def policy_inputs(self, box: Array, history: Array) -> tuple[Array, ...]:
        """What the network's `act` takes, as a batch of one. Training records these."""

    def action_logits(self, box: Array, history: Array) -> Array:
        """One logit for each action, stop included."""

    def confidence(self, box: Array) -> float:
        """The box's score, from 0 to 1."""

    def settle(self, box: Array) -> Array:
        """The box to keep, given the one that the walk ended on."""


Seen = TypeVar("Seen", bound=Observation)


class TargetModel(Protocol[Seen]):
    """A network's knowledge of one target."""

    actions: ActionTable

    @property
    def rival_score(self) -> float:
        """The score that a candidate must reach to be none of the known look-alikes."""

    def probability(self, score: float, needed: float) -> float:
        """The confidence to report for a candidate that needed so much to be believed."""

    def observe(self, image: Array, box: Array, failures: int, coasted: int) -> Seen:
        """Look where the target was last, after so many frames that failed or needed no look."""

    def redetect(self, image: Array, box: Array, failures: int, hints: Sequence[Array]) -> Seen:
        """Look further afield, with a fixed amount of work. Hints are boxes worth a look."""

    def adapt(self, observation: Seen, box: Array) -> None:
        """Learn that the target is in the box."""

    def miss(self, observation: Seen) -> None:
        """The target was not found there. Nothing about its looks may be learned."""
