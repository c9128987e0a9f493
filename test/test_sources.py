import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest
import yaml
from rosbags.typesys import Stores, get_typestore
from support import (
    compressed_image,
    image_records,
    raw_image,
    stamp_at,
    write_bag,
    write_frames,
    write_video,
)

from adnet_ros.core.errors import InputError
from adnet_ros.io.bags import COMPRESSED_IMAGE, RAW_IMAGE, Bag
from adnet_ros.io.sources import open_source

SHADES = [np.full((24, 32, 3), 20 * index, np.uint8) for index in range(12)]
ALL = list(range(12))


def shades(source, topic=None, **span):
    return [round(frame.image.mean() / 20) for frame in open_source(source, topic).frames(**span)]


def test_frames_come_in_natural_order_and_strays_are_ignored(tmp_path):
    folder = write_frames(tmp_path / "mes vidéos", SHADES, "{}.jpg")
    (folder / "2.jpg").rename(folder / "2.JPG")
    (folder / "10.jpg").unlink()
    cv2.imwrite(str(folder / "10.png"), SHADES[9])
    cv2.imwrite(str(folder / "preview.jpg"), SHADES[0])
    for stray in ("Thumbs.db", "notes.txt", "._3.jpg"):
        (folder / stray).write_text("stray")
    assert shades(folder) == ALL


def test_a_broken_frame_is_counted_and_the_others_keep_their_numbers(tmp_path, caplog):
    (write_frames(tmp_path, SHADES[:4], "{}.png") / "2.png").write_bytes(b"")
    source = open_source(tmp_path)
    assert [frame.index for frame in source.frames()] == [0, 2, 3]
    assert source.refused == 1 and "2.png" in caplog.text


def test_a_video_gives_every_frame_with_its_time(tmp_path):
    video = write_video(tmp_path / "été 1.mp4", SHADES)
    assert shades(video) == ALL
    stamps = [frame.stamp / 1e9 for frame in open_source(video).frames()]
    assert stamps == pytest.approx(np.arange(12) / 30, abs=1e-4)
    assert shades(video, start=0.09, end=0.21) == [3, 4, 5, 6]


def test_an_unusable_source_names_the_cause(tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "empty").mkdir()
    for source, cause in [
        (tmp_path / "missing.mp4", "does not exist"),
        (tmp_path / "text.mp4", "not a video"),
        (tmp_path / "empty", "holds no frames"),
        ("97", "Cannot open camera 97"),
    ]:
        with pytest.raises(InputError, match=cause):
            open_source(source)


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("compression", [None, "FILE", "MESSAGE"])
def test_ros2_bags_open(tmp_path, storage, compression):
    bag = write_bag(tmp_path / "bag", image_records(SHADES), storage, compression)
    assert shades(bag) == ALL
    assert [frame.stamp for frame in open_source(bag).frames()] == list(map(stamp_at, ALL))
    assert shades(bag, start=0.09, end=0.21) == [3, 4, 5, 6]


@pytest.mark.parametrize(("storage", "file"), [("MCAP", "bag.mcap"), ("SQLITE3", "bag.db3")])
def test_a_bare_storage_file_opens(tmp_path, storage, file):
    assert shades(write_bag(tmp_path / "bag", image_records(SHADES), storage) / file) == ALL


@pytest.mark.parametrize("asked", [None, "camera/image", "/camera/image"])
def test_a_ros1_bag_opens_though_its_topic_has_no_slash(tmp_path, asked):
    records = image_records(SHADES, "camera/image", get_typestore(Stores.ROS1_NOETIC).types)
    assert shades(write_bag(tmp_path / "old.bag", records), asked) == ALL


def test_a_bag_without_definitions_opens(tmp_path):
    bag = write_bag(tmp_path / "bag", image_records(SHADES), "SQLITE3")
    with closing(sqlite3.connect(bag / "bag.db3")) as database, database:
        database.execute("DROP TABLE message_definitions")
        database.execute("UPDATE schema SET schema_version = 3")
    assert shades(bag) == ALL


@pytest.fixture
def split_bag(tmp_path):
    bag = write_bag(tmp_path / "split", image_records(SHADES))
    (bag / "split.mcap").unlink()
    for index, shade in enumerate(SHADES):
        part = write_bag(tmp_path / f"part{index}", image_records([shade], first=index))
        (part / f"part{index}.mcap").rename(bag / f"split_{index}.mcap")
    metadata = yaml.safe_load((bag / "metadata.yaml").read_text())
    files = {"relative_file_paths": [f"split_{index}.mcap" for index in ALL], "files": []}
    metadata["rosbag2_bagfile_information"] |= files
    (bag / "metadata.yaml").write_text(yaml.dump(metadata))
    return bag


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    return path


def test_a_split_bag_opens(split_bag):
    assert shades(split_bag) == ALL


def test_after_a_power_loss_the_whole_parts_are_used_and_the_cut_is_reported(split_bag, caplog):
    (split_bag / "metadata.yaml").unlink()
    cut_in_half(split_bag / "split_11.mcap")
    assert shades(split_bag) == ALL[:-1]
    assert "split_11.mcap" in caplog.text and "mcap recover" in caplog.text


@pytest.mark.parametrize(
    ("storage", "file", "remedy"),
    [("MCAP", "bag.mcap", "mcap recover"), ("SQLITE3", "bag.db3", ".recover")],
)
def test_a_cut_bag_says_how_to_recover_it(tmp_path, storage, file, remedy):
    bag = write_bag(tmp_path / "bag", image_records(SHADES), storage)
    for source in (cut_in_half(bag / file), bag):
        with pytest.raises(InputError, match=remedy):
            shades(source)


def test_a_cut_ros1_bag_says_how_to_recover_it(tmp_path):
    records = image_records(SHADES, types=get_typestore(Stores.ROS1_NOETIC).types)
    with pytest.raises(InputError, match="rosbag reindex"):
        shades(cut_in_half(write_bag(tmp_path / "old.bag", records)))


def test_the_one_colour_topic_is_chosen_and_several_are_listed(tmp_path):
    depth = ("/depth", 5, raw_image(np.ones((4, 4), np.uint16), "16UC1"))
    infrared = ("/infra", 5, raw_image(np.ones((4, 4), np.uint8), "mono8"))
    one = write_bag(tmp_path / "one", [depth, infrared, *image_records(SHADES, "/left")])
    assert shades(one) == ALL
    two = write_bag(
        tmp_path / "two", image_records(SHADES, "/left") + image_records(SHADES[:2], "/right")
    )
    for topic in (None, "/middle"):
        with pytest.raises(InputError, match="/left, /right"):
            open_source(two, topic)
    assert shades(two, "/right") == [0, 1]


def test_bad_frames_in_a_bag_are_counted_and_reading_goes_on(tmp_path):
    good = cv2.imencode(".jpg", SHADES[3])[1]
    records = [
        ("/c", at + 1, compressed_image(data)) for at, data in enumerate([b"", b"junk", good])
    ]
    source = open_source(write_bag(tmp_path / "bag", records))
    assert [(frame.index, frame.stamp) for frame in source.frames()] == [(2, 3)]
    assert source.refused == 2


def test_every_image_from_real_cameras_decodes(data):
    files = sorted((data / "bags").iterdir())
    assert files
    for path in files:
        topics = Bag(path).topics_of([RAW_IMAGE, COMPRESSED_IMAGE])
        assert topics
        for topic in topics:
            source = open_source(path, topic)
            frames = list(source.frames())
            assert len(frames) == source.count and frames[0].image.std() > 3, (path, topic)


def test_a_real_camera_has_the_same_colours_raw_and_compressed(data):
    raw, compressed = (
        next(open_source(data / f"bags/spot_{kind}.bag").frames()).image
        for kind in ("raw", "compressed")
    )
    assert raw.mean((0, 1)) == pytest.approx(compressed.mean((0, 1)), abs=2)
