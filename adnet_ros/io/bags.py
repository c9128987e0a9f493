"""Reading ROS 1 and ROS 2 bags, with no ROS installed."""

import logging
from collections.abc import Collection, Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from natsort import natsorted
from rosbags.highlevel import AnyReader, AnyReaderError

from adnet_ros.core.errors import InputError
from adnet_ros.io.frames import Entry, Frame, Source
from adnet_ros.io.messages import typestore
from adnet_ros.io.pixels import PixelDecoder
from adnet_ros.io.stamps import SECOND, stamp_of

RAW_IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
RECOVERY = {
    ".bag": "`rosbag reindex FILE`",
    ".mcap": "`mcap recover FILE -o recovered.mcap`",
    ".db3": "`sqlite3 FILE .recover | sqlite3 recovered.db3`",
}
DEPTH_ENCODINGS = ("16UC1", "32FC1")

log = logging.getLogger(__name__)


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix in RECOVERY and path.exists()
    if (path / "metadata.yaml").exists():
        return True
    # A recorder that lost power leaves NAME_0, NAME_1 and so on, and no metadata.
    names = {part.stem.rpartition("_")[0] for part in _parts(path)}
    return len(names) == 1 and any(part.stem.endswith("_0") for part in _parts(path))


def _parts(folder: Path) -> list[Path]:
    return natsorted(path for path in folder.iterdir() if path.suffix in (".mcap", ".db3"))


def _damage(path: Path, error: Exception) -> str:
    ways = [RECOVERY[path.suffix]] if path.suffix in RECOVERY else list(RECOVERY.values())[1:]
    return (
        f"Cannot read {path} ({str(error).rstrip('.')}). If its recording was cut short, "
        f"recover a copy with {' or '.join(ways)}."
    )


class Bag:
    """Topic names start with a slash here, whether or not they were recorded with one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.types: dict[str, str] = {}
        self.counts: dict[str, int] = {}
        self.duration = 0
        self._readable: list[Path] = []
        problems = []
        if not path.is_dir() or (path / "metadata.yaml").exists():
            problems = self._survey([path])
        if path.is_dir() and not self._readable:
            problems = self._survey(_parts(path)) or problems
            if self._readable:
                log.warning("%s was not closed properly; using what is readable.", path)
        if not self._readable:
            raise InputError(problems[0])
        for problem in problems:
            log.warning("%s", problem)

    def _survey(self, parts: list[Path]) -> list[str]:
        problems = []
        for part in parts:
            try:
                with AnyReader([part], default_typestore=typestore()) as reader:
                    for connection in reader.connections:
                        topic = _absolute(connection.topic)
                        self.types[topic] = connection.msgtype
                        self.counts[topic] = self.counts.get(topic, 0) + connection.msgcount
                    self.duration += max(0, reader.duration)
                self._readable.append(part)
            except Exception as error:  # damaged files fail in every layer of the reader
                problems.append(_damage(part, error))
        return problems

    def topics_of(self, types: Collection[str]) -> list[str]:
        return sorted(t for t, kind in self.types.items() if kind in types and self.counts[t])

    def require(self, topic: str, types: Collection[str]) -> str:
        topic, choices = _absolute(topic), self.topics_of(types)
        if topic in choices:
            return topic
        found = f"carries {self.types[topic]}" if self.counts.get(topic) else "has no messages"
        raise InputError(
            f"In {self.path}, {topic} {found}; {' or '.join(types)} is needed. "
            f"Such topics there: {', '.join(choices) or 'none'}."
        )

    def records(self, topic: str) -> Generator[tuple[int, "partial[Any]"], None, None]:
        """For each message, when it was recorded and a function that deserialises it."""
        for part in self._readable:
            with AnyReader([part], default_typestore=typestore()) as reader:
                wanted = [c for c in reader.connections if _absolute(c.topic) == topic]
                if not wanted:
                    continue
                try:
                    for connection, received, data in reader.messages(wanted):
                        yield received, partial(_deserialise, reader, data, connection.msgtype)
                except Exception as error:  # as in _survey
                    log.warning("Using only what came before the damage. %s", _damage(part, error))


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


def _deserialise(reader: AnyReader, data: bytes, kind: str) -> Any:
    try:
        return reader.deserialize(data, kind)
    except (AnyReaderError, KeyError, ValueError) as error:
        raise InputError(f"A {kind} message cannot be read: {error}") from None


def stamp_or_received(message: Any, received: int) -> int:
    """Labels are keyed by stamp, so a message with none takes the time that it was recorded."""
    return stamp_of(message.header.stamp) or received


class BagSource(Source):
    def __init__(self, path: Path, topic: str | None) -> None:
        self.name, self.bag = str(path), Bag(path)
        images = (RAW_IMAGE, COMPRESSED_IMAGE)
        self.topic = self.bag.require(topic, images) if topic else self._choose_topic(images)
        self.count = self.bag.counts[self.topic]
        if self.count > 1 and self.bag.duration > self.count:
            self.rate = min((self.count - 1) * SECOND / self.bag.duration, 1000)

    def _choose_topic(self, types: Collection[str]) -> str:
        topics = self.bag.topics_of(types)
        if not topics:
            present = ", ".join(self.bag.types) or "none"
            raise InputError(f"{self.name} has no image topic. Its topics: {present}.")
        ranks = [self._rank(topic) for topic in topics] if len(topics) > 1 else [0]
        if ranks.count(min(ranks)) > 1:
            listed = ", ".join(topics)
            raise InputError(f"{self.name} has several image topics; choose a topic: {listed}.")
        chosen = topics[ranks.index(min(ranks))]
        if len(topics) > 1:
            log.info("Reading %s.", chosen)
        return chosen

    def _rank(self, topic: str) -> int:
        """Colour comes before grey, and grey before depth."""
        try:
            with closing(self.bag.records(topic)) as records:
                message = next(records)[1]()
            if getattr(message, "encoding", getattr(message, "format", "")).startswith(
                DEPTH_ENCODINGS
            ):
                return 2
            return 0 if PixelDecoder().message(message).ndim == 3 else 1
        except (InputError, StopIteration):
            return 0  # it may be the colour topic, so the user is asked

    def entries(self) -> Generator[Entry, None, None]:
        decoder = PixelDecoder()

        def decode(received: int, read: "partial[Any]", index: int) -> Frame:
            message = read()
            stamp = stamp_or_received(message, received)
            return Frame(index, stamp, received, decoder.message(message), message.header.frame_id)

        with closing(self.bag.records(self.topic)) as records:
            for received, read in records:
                yield received, partial(decode, received, read)
