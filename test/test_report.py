"""The report, in a real browser."""

import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote

import numpy as np
import pytest
from support import adnet, write_boxes

BROWSER = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
FLAGS = ["headless", "dump-dom", "enable-logging=stderr", "no-first-run", "disable-gpu"]
FLAGS += [
    f"disable-{each}" for each in ("quic", "background-networking", "component-update", "sync")
]
HOSTILE = '=1+1 <img src=x onerror="document.title=0"> $x_$'
PROBE = """<script>addEventListener("load", () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const names = () => all("#sequences tbody tr").map(row => row.cells[0].textContent);
  const sortByAuc = () => (all("#sequences th").find(th => th.innerText == "AUC").click(), names());
  console.log("PROBE" + encodeURIComponent(JSON.stringify({
    title: document.title, listed: names(), rising: sortByAuc(), falling: sortByAuc(),
    pictures: all("img").map(img => [img.alt, img.naturalWidth > 0, img.src.startsWith("data:")]),
    captions: all("figcaption").map(caption => caption.textContent),
    lines: all("polyline").map(line => line.points.length),
    fetched: performance.getEntriesByType("resource").length,
  })) + "END");
});</script>"""


@pytest.fixture(scope="module")
def out(tmp_path_factory, frames_folder, boxes):
    folder = tmp_path_factory.mktemp("report")
    absent = [*boxes[:20], *[[np.nan] * 4] * 10]
    for name, truth in {"good": boxes, HOSTILE: [boxes[0]] * 30, "vanishing": absent}.items():
        (folder / "clips" / name).mkdir(parents=True)
        (folder / "clips" / name / "img").symlink_to(frames_folder)
        write_boxes(folder / "clips" / name / "groundtruth.txt", truth)
    (folder / "$_<b>$.yaml").write_text("")
    adnet("evaluate", "clips", "--profile", "$_<b>$.yaml", "--jobs", 1, cwd=folder)
    return folder / "adnet-report"


@pytest.fixture(scope="module")
def page(out):
    if not BROWSER:
        pytest.skip("needs Chromium: scripts/system_packages --desktop")
    alone = out.parent / "alone.html"
    alone.write_text((out / "report.html").read_text() + PROBE)
    flags = [*FLAGS, f"user-data-dir={out.parent / 'browser'}"] + ["no-sandbox"] * (
        os.geteuid() == 0
    )
    command = [BROWSER, *(f"--{flag}" for flag in flags), alone.as_uri()]
    log = subprocess.run(command, capture_output=True, text=True, timeout=120).stderr
    return json.loads(unquote(re.search("PROBE(.*?)END", log)[1]))


def test_the_page_needs_no_other_file_and_every_picture_shows(page):
    assert page["fetched"] == 0
    assert all(shown and embedded for _, shown, embedded in page["pictures"])
    assert {"Success plot", "Precision plot"} <= {alt for alt, *_ in page["pictures"]}
    assert page["lines"] == [30] * 6


def test_the_table_sorts_both_ways(page):
    assert page["rising"][0] == page["falling"][-1] == HOSTILE


def test_failures_have_thumbnails(page):
    assert "Frame 20: on a wrong target" in page["captions"]


def test_names_stay_text_in_the_page(page):
    assert HOSTILE in page["listed"] and page["title"] == "Tracking report: clips"


def test_names_never_reach_a_csv_cell(out):
    files = list(out.rglob("*.csv"))
    assert len(files) == 3 and not any("=" in file.read_text() + file.name for file in files)
