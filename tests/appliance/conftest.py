import subprocess

import pytest

from tests.support.command import COMMAND


@pytest.fixture
def config(tmp_path, mosquitto):
    def write(array="", mqtt="", port=mosquitto.port):
        path = tmp_path / "board.toml"
        board = '[board]\nid = "hall-a-12"\nstate_dir = "state"\n'
        path.write_text(f'{board}[mqtt]\nhost = "127.0.0.1"\nport = {port}\n{mqtt}\n{array}')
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
