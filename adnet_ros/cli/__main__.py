"""The entry point: how the command ends."""

import os
import signal
import sys
from types import FrameType

from adnet_ros.core.errors import InputError


class Interrupted(BaseException):
    """A signal to stop. It unwinds through every `with`, so outputs are closed whole."""


def main() -> None:
    received: list[int] = []

    def interrupt(number: int, _: FrameType | None) -> None:
        received.append(number)
        raise Interrupted

    # OpenCV and FFmpeg would print their own complaints beside our messages.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        signal.signal(signal.SIGINT, interrupt)
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, interrupt)
        from adnet_ros.cli.app import app

        app(prog_name="adnet")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except BaseException as error:
        # A library that is interrupted while it loads may raise an error of its own instead.
        if not received or isinstance(error, SystemExit):
            raise
        print("Stopped.", file=sys.stderr)
        sys.exit(0 if received[0] == signal.SIGINT else 128 + received[0])
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


if __name__ == "__main__":
    main()
