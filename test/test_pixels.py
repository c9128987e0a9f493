import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import compressed_image, raw_image

from adnet_ros.core.boxes import iou
from adnet_ros.core.errors import InputError
from adnet_ros.io.pixels import PixelDecoder
from adnet_ros.tracker import Tracker


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def wide(image, gain=257):
    return image.astype(np.uint16) * gain


def mosaic(image, pattern):
    cells = np.empty(image.shape[:2], image.dtype)
    for at, colour in enumerate(pattern):
        cells[at // 2 :: 2, at % 2 :: 2] = image[at // 2 :: 2, at % 2 :: 2, "bgr".index(colour)]
    return cells


def nv21(image):
    planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_YV12)
    chroma = planes[len(image) :].reshape(2, -1).T.reshape(-1, image.shape[1])
    return raw_image(np.vstack([planes[: len(image)], chroma]), "nv21", height=len(image))


def as_message(encoding, convert):
    return lambda image: raw_image(convert(image), encoding)


def via(code):
    return lambda image: cv2.cvtColor(image, code)


LOSSLESS = {
    "bgr8": as_message("bgr8", np.copy),
    "8UC3": as_message("8UC3", np.copy),
    "rgb8": as_message("rgb8", via(cv2.COLOR_BGR2RGB)),
    "rgba8": as_message("rgba8", via(cv2.COLOR_BGR2RGBA)),
    "bgra8": as_message("bgra8", via(cv2.COLOR_BGR2BGRA)),
    "rgb16": as_message("rgb16", lambda image: wide(image[..., ::-1])),
    "bgr16 of 12 bits": as_message("bgr16", lambda image: wide(image, 16)),
    "big-endian rgb16": as_message(
        "rgb16", lambda image: wide(image[..., ::-1], 256).astype(">u2")
    ),
}
COLOUR = {
    **{
        f"bayer_{pattern}{bits}": as_message(
            f"bayer_{pattern}{bits}", lambda image, p=pattern, d=depth: mosaic(d(image), p)
        )
        for pattern in ("rggb", "bggr", "gbrg", "grbg")
        for bits, depth in ((8, np.copy), (16, wide))
    },
    **{name: as_message(name, via(cv2.COLOR_BGR2YUV_UYVY)) for name in ("yuv422", "uyvy")},
    **{name: as_message(name, via(cv2.COLOR_BGR2YUV_YUY2)) for name in ("yuv422_yuy2", "yuyv")},
    "nv21": nv21,
}
GREY = {
    "mono8": as_message("mono8", grey),
    "8UC1": as_message("8UC1", grey),
    "mono16": as_message("mono16", lambda image: wide(grey(image))),
    "mono16 of 10 bits": as_message("mono16", lambda image: wide(grey(image), 4)),
    "thermal mono16": as_message("mono16", lambda image: wide(grey(image), 1) + 29000),
    "big-endian mono16": as_message("mono16", lambda image: wide(grey(image), 16).astype(">u2")),
    "32FC1": as_message("32FC1", lambda image: grey(image).astype(np.float32) / 50),
}


def decode(message):
    return PixelDecoder().message(message)


def difference(first, second):
    assert first.shape == second.shape and first.dtype == second.dtype
    return cv2.absdiff(first, second).mean()


@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_encodings_give_the_very_pixels(images, name):
    assert difference(decode(LOSSLESS[name](images[0])), images[0]) == 0


@pytest.mark.parametrize("name", [*COLOUR, *GREY])
def test_other_encodings_show_the_same_picture_and_track(images, boxes, name):
    decoder, encode = PixelDecoder(), (COLOUR | GREY)[name]
    decoded = [decoder.message(encode(image)) for image in images[:10]]
    assert difference(decoded[0], images[0] if name in COLOUR else grey(images[0])) < 6
    tracker = Tracker()
    tracker.init(decoded[0], boxes[0])
    assert iou(np.array([tracker.update(image).box for image in decoded[1:]][-1]), boxes[9]) > 0.8


def test_the_stretch_is_steady_when_something_hot_enters(images):
    decoder, thermal = PixelDecoder(), wide(grey(images[0]), 1) + 29000
    before = decoder.message(raw_image(thermal, "mono16"))
    thermal[:100, :100] = 31000
    after = decoder.message(raw_image(thermal, "mono16"))
    assert difference(before[100:], after[100:]) < 12


def test_the_stretch_recovers_from_a_blank_first_frame(images):
    decoder, picture = PixelDecoder(), grey(images[0])
    decoder.message(raw_image(np.zeros_like(wide(picture)), "mono16"))
    assert difference(decoder.message(raw_image(wide(picture, 4), "mono16")), picture) < 6


@given(st.integers(1, 60), st.integers(1, 6), st.integers(0, 17))
def test_padded_rows_give_the_same_pixels(width, height, padding):
    rows = np.random.default_rng(0).integers(0, 256, (height, 3 * width + padding), np.uint8)
    wanted = rows[:, : 3 * width].reshape(height, width, 3)
    assert (decode(raw_image(rows, width=width)) == wanted).all()


@given(
    st.sampled_from(["bgr8", "mono16", "nv21", "yuyv", "bayer_rggb8", "8UC2", "64FC3", "8UC0", ""]),
    *[st.integers(0, 7)] * 2,
    st.integers(0, 40),
    st.binary(max_size=300),
)
def test_any_header_is_refused_or_gives_an_image_of_its_size(encoding, width, height, step, data):
    pixels = np.frombuffer(data, np.uint8)[None]
    try:
        image = decode(raw_image(pixels, encoding, width=width, height=height, step=step))
    except InputError:
        return
    assert image.dtype == np.uint8 and image.shape in ((height, width), (height, width, 3))


@pytest.mark.parametrize(
    ("format", "suffix", "convert"),
    [
        ("jpeg", ".jpg", np.copy),
        ("jpg", ".jpg", np.copy),
        ("png", ".png", np.copy),
        ("rgb8; jpeg compressed bgr8", ".jpg", np.copy),
        ("mono8; jpeg compressed ", ".jpg", grey),
        ("yuv422_yuy2; jpeg compressed mono8", ".jpg", grey),
    ],
)
def test_a_compressed_image_is_the_picture_that_it_holds(images, format, suffix, convert):
    picture = convert(images[0])
    assert (
        difference(decode(compressed_image(cv2.imencode(suffix, picture)[1], format)), picture) < 4
    )


def png_claiming(width, height):
    png = bytearray(cv2.imencode(".png", np.zeros((4, 4), np.uint8))[1])
    png[16:24] = struct.pack(">II", width, height)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    return compressed_image(png, "png")


SMALL = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
JPEG = cv2.imencode(".jpg", SMALL)[1]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw_image(SMALL, "rainbow7"), "'rainbow7' is unknown"),
        (raw_image(SMALL, height=49), "needs 49 rows"),
        (raw_image(SMALL, step=64), "step 64"),
        (raw_image(SMALL[:0, :0]), "empty"),
        (raw_image(SMALL, width=8193), "8192"),
        (compressed_image(b""), "not a JPEG"),
        (compressed_image(b"\xff\xd8 broken"), "not a JPEG"),
        (compressed_image(JPEG[: len(JPEG) // 2]), "cut short"),
        (png_claiming(9000, 10), "8192"),
        (png_claiming(60000, 60000), "8192"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(message, cause):
    with pytest.raises(InputError, match=cause):
        decode(message)
