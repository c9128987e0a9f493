"""Our pixels against cv_bridge's. It needs NumPy 1, so it runs in the system's Python."""

import json
import subprocess

import numpy as np
import pytest
from support import raw_image

from adnet_ros.io.pixels import PixelDecoder

CHANNELS = {
    **dict.fromkeys(
        ["mono8", "8UC1", *(f"bayer_{p}8" for p in ("rggb", "bggr", "gbrg", "grbg"))], 1
    ),
    **dict.fromkeys(["yuv422", "yuv422_yuy2"], 2),
    **dict.fromkeys(["bgr8", "rgb8", "8UC3"], 3),
    **dict.fromkeys(["bgra8", "rgba8", "8UC4"], 4),
}
REFERENCE = """
import json, sys
from cv_bridge import CvBridge
from sensor_msgs.msg import Image
results = {}
for encoding, (step, data) in json.load(sys.stdin).items():
    image = Image(height=12, width=16, encoding=encoding, step=step, data=bytes(data))
    wanted = "passthrough" if encoding in ("mono8", "8UC1", "8UC3", "8UC4") else "bgr8"
    try:
        results[encoding] = CvBridge().imgmsg_to_cv2(image, wanted).tolist()
    except Exception as error:
        print(encoding, error, file=sys.stderr)
json.dump(results, sys.stdout)
"""


def system_python(code, given=""):
    command = ["env", "-i", "/usr/bin/python3", "-c", code]
    return subprocess.run(command, input=given, capture_output=True, text=True, cwd="/")


def test_each_8_bit_encoding_that_cv_bridge_knows_gives_its_pixels():
    if system_python("import cv_bridge, sensor_msgs").returncode:
        pytest.skip("needs Debian's python3-cv-bridge: scripts/system_packages --tests")
    rng = np.random.default_rng(0)
    pixels = {name: rng.integers(0, 256, (12, 16, n), np.uint8) for name, n in CHANNELS.items()}
    given = {name: (each[0].size, each.ravel().tolist()) for name, each in pixels.items()}
    done = system_python(REFERENCE, json.dumps(given))
    known = json.loads(done.stdout)
    assert known.keys() >= CHANNELS.keys() - {"yuv422_yuy2"}, done.stderr
    for name, wanted in known.items():
        ours, wanted = PixelDecoder().message(raw_image(pixels[name], name)), np.array(wanted)
        np.testing.assert_array_equal(ours, wanted[..., :3] if name == "8UC4" else wanted, name)
