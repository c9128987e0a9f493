import os
import shutil
import subprocess
from pathlib import Path

import cv2
import pytest
from hypothesis import settings
from support import ROOT, mot_text, write_frames

from adnet_ros.io.scene import SceneSource

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
# Commands and nodes that tests start run the checkout too, from any folder.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
cv2.setNumThreads(1)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("ADNET_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip(f"no data sets in {folder}; ADNET_DATA names their folder")
    return folder


@pytest.fixture(scope="session")
def scene():
    return SceneSource()


@pytest.fixture(scope="session")
def images(scene):
    """The scene's first second, with the target in plain view."""
    return [scene.render(index) for index in range(30)]


@pytest.fixture(scope="session")
def boxes(scene):
    return [scene.box(index) for index in range(30)]


@pytest.fixture(scope="session")
def frames_folder(tmp_path_factory, images):
    return write_frames(tmp_path_factory.mktemp("shared") / "frames", images)


@pytest.fixture(scope="session")
def mot_sequence(tmp_path_factory, images, boxes):
    """In MOTChallenge's layout, with a tracker whose boxes are too far right to count."""
    folder = write_frames(tmp_path_factory.mktemp("mot") / "scene/img1", images).parent
    shifted = [(x + 0.35 * w, y, w, h) for x, y, w, h in boxes]
    for name, rows in (("gt/gt.txt", boxes), ("results/shifted.txt", shifted)):
        (folder / name).parent.mkdir()
        (folder / name).write_text(mot_text(rows))
    return folder


@pytest.fixture(scope="session")
def desktop():
    """The environment of a program on a virtual screen."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool: scripts/system_packages --tests")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1400x900x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield {**os.environ, "DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


@pytest.fixture(scope="session")
def ros():
    pytest.importorskip("rclpy")
    from adnet_ros.nodes.context import ros_context

    with ros_context([]):
        yield


@pytest.fixture
def rig(ros, tmp_path):
    from ros_support import Rig

    rig = Rig(tmp_path)
    yield rig
    rig.close()
