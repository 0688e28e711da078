import queue
import socket
import subprocess
import threading
import uuid

import pytest

from tests.support.command import COMMAND
from tests.support.mosquitto import mqtt_toml


@pytest.fixture
def config(tmp_path, mosquitto):
    def write(array="", mqtt="", port=mosquitto.port):
        path = tmp_path / "board.toml"
        board = '[board]\nid = "hall-a-12"\nstate_dir = "state"\n'
        path.write_text(f"{board}{mqtt_toml(port)}{mqtt}\n{array}")
        return path

    return write


@pytest.fixture
def start(tmp_path):
    """Starts the box in the background. Its messages are in `process.log`."""
    processes = []

    def launch(*arguments, command="run"):
        log = tmp_path / f"box{len(processes)}.log"
        with log.open("w") as file:
            processes.append(
                subprocess.Popen([COMMAND, command, "--config", *arguments], stderr=file)
            )
        processes[-1].log = log
        return processes[-1]

    yield launch
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def systemd(monkeypatch):
    """The notify socket, as a function that returns what has been said since the last call."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
        link.bind(f"\0{(name := uuid.uuid4().hex)}")
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
        monkeypatch.setenv("WATCHDOG_USEC", "1000000")
        said = queue.SimpleQueue()

        def listen():
            while message := link.recv(4096):
                said.put(message.decode())

        threading.Thread(target=listen, daemon=True).start()
        yield lambda: [said.get() for _ in range(said.qsize())]
        link.shutdown(socket.SHUT_RD)


@pytest.fixture
def small_disk(tmp_path):
    """The state folder on a disk of its own. It gives a function that remounts that."""
    (state := tmp_path / "state").mkdir()
    if subprocess.call(["mount", "-t", "tmpfs", "-o", "size=2m", "state", state]):
        pytest.skip("only root can mount a small disk")
    yield lambda option: subprocess.run(["mount", "-o", f"remount,{option}", state], check=True)
    subprocess.run(["umount", "--lazy", state], check=True)
