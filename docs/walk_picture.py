"""Draws walk.jpg: one frame's action walk, by the paper's network, on the built-in scene.

Run from the checkout: python -m docs.walk_picture
"""

from pathlib import Path

import cv2
import numpy as np

from adnet_ros.io import drawing
from adnet_ros.io.scene import SceneSource
from adnet_ros.tracker import State
from adnet_ros.tracker.engines import open_engine
from adnet_ros.tracker.settings import load_settings
from adnet_ros.tracker.walk import empty_history, walk

LATER_FRAME = 5


def main() -> None:
    scene, settings = SceneSource(), load_settings("paper")
    box, image = scene.box(0), scene.render(LATER_FRAME)
    model = open_engine(settings, "cpu", threads=1, seed=0).new_model(scene.render(0), box)
    path = walk(
        model.observe(image, box, 0, 0),
        model.actions,
        empty_history(model.actions),
        settings.max_steps,
    )
    panels = []
    for step, action in zip(path.boxes, [*path.moves, model.actions.stop], strict=True):
        picture = drawing.canvas(image)
        is_last = action == model.actions.stop
        drawing.draw_box(
            picture, step, drawing.STATE_COLOURS[State.TRACKING] if is_last else drawing.WHITE
        )
        panel = cv2.copyMakeBorder(
            picture[175:330, 10:155], 0, 22, 2, 2, cv2.BORDER_CONSTANT, value=drawing.WHITE
        )
        drawing.draw_caption(panel, model.actions.names[action], 0, len(panel), drawing.WHITE)
        panels.append(panel)
    cv2.imwrite(str(Path(__file__).with_name("walk.jpg")), np.hstack(panels))


if __name__ == "__main__":
    main()
