"""What is installed, launched and documented agrees with the code."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT, text_of

from adnet_ros.nodes import NODES, settings
from docs import generate

MODELS = settings.NODE_SETTINGS
INSTALLED = Path(sys.prefix, "lib/adnet_ros")
LAYERS = ["core", "tracker", "refiner", "io", "following", "evaluation", "training", "nodes", "cli"]


@pytest.mark.skipif(not INSTALLED.is_dir(), reason="needs the package installed by pip, with ROS")
def test_the_installed_package_runs_outside_the_checkout(tmp_path, frames_folder, boxes):
    def run(*command):
        alone = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.run(command, cwd=tmp_path, env=alone, capture_output=True, text=True)

    for adnet in (Path(sys.prefix, "bin/adnet"), INSTALLED / "adnet"):
        arguments = [frames_folder, "--box", text_of(boxes[0]), "--force"]
        assert run(adnet, "track", *arguments, "--bag", "bag").returncode == 0
    assert run(adnet, "evaluate", *arguments).returncode == 0
    assert all(os.access(INSTALLED / name, os.X_OK) for name in MODELS)
    assert (
        "does not exist" in run(INSTALLED / "camera_node", "--ros-args", "-p", "source:=x").stderr
    )


def test_every_node_is_installed_and_has_settings():
    installed = re.search(r"foreach\(name adnet ([^)]+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert set(installed.split()) == set(NODES) == MODELS.keys()


@pytest.mark.parametrize("name", ["track", "refine", "follow"])
def test_a_launch_file_names_real_nodes_parameters_and_topics(rig, name):
    module = ast.parse((ROOT / f"launch/{name}.launch.py").read_text())
    launched, topics = (ast.literal_eval(a.value) for a in module.body if isinstance(a, ast.Assign))
    for node, names in launched.items():
        assert set(names) <= {*MODELS[node].model_fields, "use_sim_time"}
        if node != "camera_node":
            rig.start(node)
    ends = (rig.node.count_publishers, rig.node.count_subscribers)
    rig.until(lambda: all(any(count(topic) for count in ends) for topic in topics))


def test_the_parameter_file_names_real_parameters():
    for node, entry in yaml.safe_load((ROOT / "config/tracker.yaml").read_text()).items():
        assert MODELS[node.removeprefix("/**/")].checked(entry["ros__parameters"], node)


def test_the_settings_page_is_current():
    assert generate.PAGE.read_text() == generate.page(), "run `make docs`"


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)


def test_imports_point_one_way_and_only_nodes_import_rclpy():
    for rank, layer in enumerate(LAYERS):
        source = "".join(path.read_text() for path in (ROOT / "adnet_ros" / layer).rglob("*.py"))
        assert not set(re.findall(r"from adnet_ros\.(\w+)", source)) & set(LAYERS[rank + 1 :])
        assert layer == "nodes" or not re.search(r"(?m)^ *(from|import) rclpy", source)
