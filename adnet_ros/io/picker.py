"""A desktop window in which the user drags a box or presses a key."""

import os
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import closing

import cv2
import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.io import drawing
from adnet_ros.io.frames import Frame
from adnet_ros.tracker import State

TITLE = "adnet"
MIN_WIDTH, MAX_WIDTH, MAX_HEIGHT = 640, 1280, 800
MIN_DRAG = 4  # screen pixels; less is a click
KEY_NAMES = {10: "enter", 13: "enter", 27: "q", 32: "enter"}


def require_desktop(remedy: str) -> None:
    """OpenCV aborts the process when it cannot open a window, so another process tries first."""
    probe = [sys.executable, "-c", "import cv2; cv2.namedWindow('probe')"]
    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if not has_display or subprocess.run(probe, capture_output=True, check=False).returncode:
        raise InputError(f"There is no desktop to open a window on. {remedy}")


class Picker:
    def __init__(self) -> None:
        self._corners: list[tuple[int, int]] = []
        self._released = False
        cv2.namedWindow(TITLE, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
        cv2.setMouseCallback(TITLE, self._on_mouse)

    def close(self) -> None:
        cv2.destroyAllWindows()
        cv2.waitKey(1)

    def ask(
        self,
        frame: Frame,
        box: Array | None,
        prompt: str,
        keys: Collection[str],
        newest: Callable[[], Frame | None] = lambda: None,
    ) -> Array | str:
        """The box that was dragged, in image pixels, or the key. Closing the window is `q`.

        With `newest`, the picture is live, and the box is for the last frame that it gave.
        """
        backdrop, scale = _backdrop(frame.image, box, prompt)
        self._corners, self._released = [], False
        cv2.setWindowTitle(TITLE, f"{TITLE}: frame {frame.index}")
        while True:
            if not self._released and (live := newest()) and live is not frame:
                frame, (backdrop, scale) = live, _backdrop(live.image, box, prompt)
            picture = backdrop.copy()
            if self._corners:
                # Dragging may start at any corner.
                dragged = np.concatenate([np.min(self._corners, 0), np.ptp(self._corners, axis=0)])
                drawing.draw_box(picture, dragged, drawing.WHITE)
                if self._released and dragged[2:].min() >= MIN_DRAG:
                    return dragged / scale
                if self._released:
                    self._corners, self._released = [], False
            cv2.imshow(TITLE, picture)
            code = cv2.waitKey(15)
            key = KEY_NAMES.get(code, chr(code).lower() if code > 0 else "")
            if key == "q" or cv2.getWindowProperty(TITLE, cv2.WND_PROP_VISIBLE) == 0:
                return "q"
            if key in keys:
                return key

    def _on_mouse(self, event: int, x: int, y: int, _flags: int, _data: object) -> None:
        if event == cv2.EVENT_LBUTTONDOWN:
            self._corners, self._released = [(x, y), (x, y)], False
        elif self._corners and not self._released:
            self._corners[1] = (x, y)
            self._released = event == cv2.EVENT_LBUTTONUP


def _backdrop(image: Array, box: Array | None, prompt: str) -> tuple[Array, float]:
    picture, scale = drawing.fitted(
        image, min(max(image.shape[1], MIN_WIDTH), MAX_WIDTH), MAX_HEIGHT
    )
    if box is not None:
        drawing.draw_box(picture, box * scale, drawing.STATE_COLOURS[State.TRACKING])
    picture = cv2.copyMakeBorder(picture, 0, 24, 0, 0, cv2.BORDER_CONSTANT, value=drawing.WHITE)
    drawing.draw_caption(picture, prompt, 0, len(picture), drawing.WHITE)
    return picture, scale


def pick_target(frames: Iterator[Frame]) -> tuple[Frame, Array]:
    """The frame on which the user dragged a box, and that box."""
    require_desktop("Give the target as --box x,y,w,h.")
    with closing(Picker()) as picker:
        for frame in frames:
            prompt = "Drag a box around the target  N: next frame  Q: quit"
            answer = picker.ask(frame, None, prompt, ["n"])
            if not isinstance(answer, str):
                return frame, answer
            if answer == "q":
                break
    raise InputError("No box was chosen.")
