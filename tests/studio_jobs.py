"""Jobs for the tests of the studio's job processes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from grouser.files.text import read_text


def echo(line, greeting):
    print("What a job prints is no message.")
    line.send({"type": "greeting", "text": greeting})
    line.send(line.receive(None))
    return os.getpid()


def read(line, name):
    return read_text(Path(name), 100)


def fail(line):
    return 1 / 0


def wait_with_a_worker(line):
    worker = subprocess.Popen([sys.executable, "-S", "-c", "import signal; signal.pause()"])
    line.send({"type": "started", "processes": [os.getpid(), worker.pid]})
    line.receive(None)
    os.kill(os.getpid(), signal.SIGKILL)


def wind_up(line, name):
    line.last_order = {"type": "finish"}
    worker = subprocess.Popen([sys.executable, "-S", "-c", "import signal; signal.pause()"])
    line.send({"type": "started", "processes": [os.getpid(), worker.pid]})
    order = line.receive(None)
    for _ in range(10):  # Nobody hears these.
        line.send(bytes(100_000))
    Path(name).write_text(order["type"])
