import copy
import signal
import time

import numpy as np
import pytest

pytest.importorskip("rclpy")

from ros_support import header_at
from sensor_msgs.msg import Image
from std_msgs.msg import String
from vision_msgs.msg import Detection2DArray

from adnet_ros.core.boxes import iou
from adnet_ros.io.detections import detections_in
from adnet_ros.io.messages import detection_array
from adnet_ros.nodes.conversions import image_message, message_class
from adnet_ros.tracker import State, Track


class Detector:
    def __init__(self, rig, scene, **parameters):
        self.rig, self.scene = rig, scene
        self.process = rig.start("refiner_node", **parameters)
        self.camera = rig.node.create_publisher(Image, "image", 10)
        self.publisher = rig.node.create_publisher(Detection2DArray, "detections", 200)
        self.answers = rig.listen(Detection2DArray, "refined_detections")
        rig.repeat(lambda: (self.show(0), self.detect(0)), lambda: self.answers, 1)
        rig.repeat(
            lambda: (self.show(1), self.detect(1)), lambda: self.gain(self.answers[-1], 1), 1
        )

    def show(self, index):
        self.camera.publish(image_message(self.scene.render(index), header_at(index)))

    def given(self, index):
        return self.scene.box(index) + np.array([18, 0, 0, 0])

    def detect(self, index):
        boxes = {4: self.given(index), 5: (np.nan, 0, 9, 9), 6: (300, 100, 90, 90)}
        tracks = {number: Track.of(box, 0.7, State.TRACKING) for number, box in boxes.items()}
        message = detection_array(message_class, header_at(index), tracks, {4: "cat"})
        message.detections[2].bbox.center.theta = 0.5
        self.publisher.publish(message)
        return message

    def answer(self, index):
        return self.rig.until(lambda: [a for a in self.answers if a.header == header_at(index)])[0]

    def gain(self, answer, index):
        truth, box = self.scene.box(index), detections_in(answer)[0].box
        return answer.header == header_at(index) and iou(box, truth) - iou(self.given(index), truth)


def test_each_message_is_refined_on_the_image_with_its_stamp(rig, scene):
    detector = Detector(rig, scene, max_delay=30, image_timeout=5)
    for index in (20, 45, 70):
        detector.show(index)
    rig.wait(0.2)
    sent = detector.detect(20)
    answer = copy.deepcopy(detector.answer(20))
    assert detector.gain(answer, 20) > 0.05
    assert np.isnan(answer.detections[1].bbox.center.position.x)
    for at in (0, 1):
        answer.detections[at].bbox = sent.detections[at].bbox = sent.detections[2].bbox
    assert answer == sent

    detector.detect(90)
    rig.wait(0.2)
    detector.show(90)
    assert detector.gain(detector.answer(90), 90) > 0.05


def test_boxes_whose_image_never_comes_pass_through(rig, scene):
    detector = Detector(rig, scene)
    detector.detect(50)
    assert detector.gain(detector.answer(50), 50) == 0
    assert "has their stamp" in rig.log("refiner_node")


def test_when_it_falls_behind_every_message_passes_through_in_order(rig, scene):
    detector = Detector(rig, scene, max_delay=0.02)
    detector.show(2)
    rig.wait(0.5)
    detector.answers.clear()
    detector.process.send_signal(signal.SIGSTOP)
    for _ in range(100):
        detector.detect(2)
    detector.detect(3)
    time.sleep(0.1)
    detector.process.send_signal(signal.SIGCONT)
    detector.answer(3)
    assert [answer.header for answer in detector.answers] == [header_at(2)] * 100 + [header_at(3)]
    assert any(detector.gain(answer, 2) == 0 for answer in detector.answers[:100])
    assert "cannot keep up" in rig.log("refiner_node")


def test_detections_of_another_type_are_named(rig):
    rig.start("refiner_node")
    rig.node.create_publisher(String, "detections", 1)
    both = "carries std_msgs/msg/String, but vision_msgs/msg/Detection2DArray"
    rig.until(lambda: both in rig.log("refiner_node"))
