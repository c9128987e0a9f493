"""Draws refined.jpg. Run it from the checkout: python -m docs.refined_picture"""

from pathlib import Path

import cv2
import numpy as np

from adnet_ros.core.boxes import centre
from adnet_ros.core.window import Window
from adnet_ros.evaluation.refiner_report import GIVEN, REFINED
from adnet_ros.io import drawing
from adnet_ros.io.scene import SceneSource
from adnet_ros.refiner import Refiner

# The paper's three kinds of error, in shares of the true box.
ERRORS = {
    "Oversized": (-0.2, -0.15, 0.45, 0.3),
    "Partial": (0.1, 0, -0.25, -0.35),
    "Shifted": (0.3, 0.15, 0, 0),
}
FRAME, SIDE = 330, 280


def main() -> None:
    scene = SceneSource()
    image, truth = scene.render(FRAME), scene.box(FRAME)
    window, panels = Window(centre(truth), np.full(2, 0.7), SIDE), []
    for name, error in ERRORS.items():
        given = truth + error * truth[[2, 3, 2, 3]]
        (refined,), panel = Refiner().refine(image, [given], [1]), window.crop(image)
        for box, colour in ((truth, drawing.WHITE), (given, GIVEN), (refined, REFINED)):
            drawing.draw_box(panel, window.to_patch(box), colour)
        drawing.draw_caption(panel, name, 0, 0, drawing.WHITE)
        panels.append(panel)
    cv2.imwrite(
        str(Path(__file__).with_name("refined.jpg")),
        np.hstack(panels),
        [cv2.IMWRITE_JPEG_QUALITY, 85],
    )


if __name__ == "__main__":
    main()
