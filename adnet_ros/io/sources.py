"""Videos, folders of frames and cameras, and telling them from bags."""

import logging
import time
from collections.abc import Generator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted, ns

from adnet_ros.core.errors import InputError
from adnet_ros.core.images import check_size
from adnet_ros.io.bags import BagSource, is_bag
from adnet_ros.io.frames import DEFAULT_RATE, Entry, Frame, Source
from adnet_ros.io.pixels import PixelDecoder
from adnet_ros.io.stamps import SECOND

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
VIDEO_SUFFIXES = {".mp4", ".avi", ".mkv", ".mov", ".webm", ".m4v", ".mpg", ".mpeg"}
FRAME_FOLDERS = ("img", "img1", "color")  # OTB and LaSOT; MOTChallenge; VOT

log = logging.getLogger(__name__)


def open_source(source: str | Path, topic: str | None = None) -> Source:
    path = Path(source).expanduser()
    if is_bag(path):
        return BagSource(path, topic)
    if topic:
        raise InputError(f"A topic is for a bag, and {source} is not one.")
    if path.is_char_device() or (str(source).isdecimal() and not path.exists()):
        return CameraSource(str(source))
    if not path.exists():
        raise InputError(f"{source} does not exist. Give a video, a folder, a bag or a camera.")
    footage = find_footage(path) if path.is_dir() else path
    if footage is None:
        raise InputError(f"{source} holds no frames ({', '.join(sorted(IMAGE_SUFFIXES))}).")
    return FolderSource(footage) if footage.is_dir() else VideoSource(footage)


def files_of(source: Source) -> list[Path]:
    """Everything that the source reads, which no output may replace."""
    if isinstance(source, FolderSource):
        return source.files
    path = Path(source.name)
    return list(path.iterdir()) if path.is_dir() else [path]


def files_in(folder: Path, suffixes: set[str]) -> list[Path]:
    """In natural order, without hidden files such as the `._` twins that macOS leaves."""
    files = (
        path
        for path in folder.iterdir()
        if path.suffix.lower() in suffixes and not path.name.startswith(".") and path.is_file()
    )
    return natsorted(files, key=lambda path: path.name, alg=ns.IGNORECASE)


def find_footage(folder: Path) -> Path | None:
    """The frames or the one video that a clip's folder holds."""
    for name in FRAME_FOLDERS:
        if (folder / name).is_dir() and files_in(folder / name, IMAGE_SUFFIXES):
            return folder / name
    images, videos = files_in(folder, IMAGE_SUFFIXES), files_in(folder, VIDEO_SUFFIXES)
    named = [video for video in videos if video.stem == "video"] or videos
    if len(named) == 1 and len(images) <= 1:
        return named[0]
    return folder if images else None


class FolderSource(Source):
    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        self.files = files_in(folder, IMAGE_SUFFIXES)
        # Beside numbered frames, a picture without a number is a stray, such as a preview.
        self.files = [f for f in self.files if any(map(str.isdigit, f.stem))] or self.files
        self.count = len(self.files)

    def entries(self) -> Generator[Entry, None, None]:
        decoder = PixelDecoder()

        def decode(stamp: int, index: int) -> Frame:
            try:
                image = decoder.file(np.fromfile(self.files[index], np.uint8))
            except (InputError, OSError) as error:
                raise InputError(f"{self.files[index].name}: {error}") from None
            return Frame(index, stamp, stamp, image)

        for index in range(len(self.files)):
            stamp = round(index * SECOND / self.rate)
            yield stamp, partial(decode, stamp)


class _Capture(Source):
    """A source that OpenCV reads."""

    def _open(self) -> cv2.VideoCapture:
        raise NotImplementedError

    def _stamp(self, capture: cv2.VideoCapture, previous: int | None) -> int:
        raise NotImplementedError

    def _inspect(self, problem: str) -> None:
        capture = self._open()
        if not capture.isOpened():
            raise InputError(problem)
        width, height = (
            capture.get(key) for key in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
        )
        rate, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        capture.release()
        check_size(int(width), int(height))
        self.rate = rate if 0 < rate < 1000 else DEFAULT_RATE
        self.count = int(count) if count > 0 else None

    def entries(self) -> Generator[Entry, None, None]:
        capture, stamp, grabbed = self._open(), None, 0

        def decode(stamp: int, index: int) -> Frame:
            decoded, image = capture.retrieve()
            if not decoded:
                raise InputError("It cannot be decoded.")
            return Frame(index, stamp, stamp, image)

        try:
            while capture.grab():
                stamp, grabbed = self._stamp(capture, stamp), grabbed + 1
                yield stamp, partial(decode, stamp)
        finally:
            capture.release()
        if self.is_live:
            raise InputError(f"{self.name} stopped giving frames. Check its cable.")
        if self.count and grabbed < self.count - 1:  # containers often state one too many
            log.warning("%s ended after %d of its %d frames.", self.name, grabbed, self.count)


class VideoSource(_Capture):
    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path.resolve()
        self._inspect(f"{path} is not a video that OpenCV can read, or it is damaged.")

    def _open(self) -> cv2.VideoCapture:
        threads = [cv2.CAP_PROP_N_THREADS, cv2.getNumThreads()]
        return cv2.VideoCapture(str(self._path), cv2.CAP_FFMPEG, threads)

    def _stamp(self, capture: cv2.VideoCapture, previous: int | None) -> int:
        stated = max(0, round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6))
        if previous is None or stated > previous:
            return stated
        return previous + round(SECOND / self.rate)


class CameraSource(_Capture):
    is_live = True

    def __init__(self, device: str) -> None:
        self.name, self._device = f"Camera {device}", device
        self._inspect(f"Cannot open camera {device}. Is it plugged in, and free of other programs?")

    def _open(self) -> cv2.VideoCapture:
        capture = cv2.VideoCapture(int(self._device) if self._device.isdecimal() else self._device)
        capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)
        return capture

    def _stamp(self, capture: cv2.VideoCapture, previous: int | None) -> int:
        return time.time_ns()
