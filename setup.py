"""Lets pip run the CMake build that colcon runs. Without ROS wheels, it installs plain Python."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from subprocess import check_call
from tempfile import TemporaryDirectory

from setuptools import setup
from setuptools.command.install import install

HAS_WHEELS = "sys_platform == 'linux' and platform_machine == 'x86_64' and python_version < '3.15'"
ROS_TOOLS = [
    "ament-cmake",
    "ament-cmake-gmock",
    "ament-cmake-gtest",
    "ament-cmake-include-directories",
    "ament-cmake-pytest",
    "ament-cmake-ros",
    "ament-package",
    "python-cmake-module",
    "rclpy[fastrtps]==7.1.6",
    "rosidl-core-generators",
    "rosidl-default-generators",
    "sensor-msgs",
]
BUILD_TOOLS = ["catkin_pkg", "cmake>=3.21,<4", *(f"ros-jazzy-{tool}" for tool in ROS_TOOLS)]
# ADNET_NO_ROS=1 skips the message build, and with it the need for a compiler.
WANTS_ROS = not os.environ.get("ADNET_NO_ROS")
AMENT = find_spec("ament_package") if WANTS_ROS else None


class InstallWithCMake(install):
    def run(self) -> None:
        super().run()
        ros, prefix = Path(AMENT.origin).parents[4], Path(self.install_data).resolve()
        os.environ["AMENT_PREFIX_PATH"] = str(ros)
        with TemporaryDirectory() as build:
            options = {
                "BUILD_TESTING": "OFF",
                "CMAKE_INSTALL_PREFIX": prefix,
                "CMAKE_PREFIX_PATH": ros,
                "Python3_EXECUTABLE": sys.executable,
            }
            check_call(["cmake", "-S.", f"-B{build}", *(f"-D{k}={v}" for k, v in options.items())])
            check_call(["cmake", "--build", build, "--target", "install", f"-j{os.cpu_count()}"])
        (site,) = prefix.glob("lib/python*/site-packages")
        junk = shutil.ignore_patterns("*.egg-info", "__pycache__", "*.c")
        shutil.copytree(site, self.install_lib, ignore=junk, dirs_exist_ok=True)
        shutil.rmtree(site.parent)


setup(
    setup_requires=[f"{tool}; {HAS_WHEELS}" for tool in BUILD_TOOLS] if WANTS_ROS else [],
    cmdclass={"install": InstallWithCMake} if AMENT else {},
    has_ext_modules=lambda: bool(AMENT),
)
