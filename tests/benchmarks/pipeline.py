"""CPU and memory of each command on a short recording and on one ten times as long."""

import tempfile
from pathlib import Path

from tests.benchmarks.measure import cost, long_recording
from tests.support.mosquitto import Mosquitto


def main():
    print("command            channels  seconds  CPU s per s  peak MB")
    with tempfile.TemporaryDirectory() as scratch:
        broker, config = Mosquitto(Path(scratch)), Path(scratch, "board.toml")
        config.write_text(
            f'[board]\nstate_dir = "."\n[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}'
        )
        commands = {
            "diarize": ["diarize"],
            "run --replay --fast": ["run", "--config", config, "--fast", "--replay"],
            "locate": ["locate", "--sources", "2"],
            "locate --frames": ["locate", "--frames", "--sources", "2"],
        }
        takes = [(c, *long_recording(scratch, c, rounds)) for c in (4, 19) for rounds in (4, 40)]
        broker.start()
        try:
            for name, arguments in commands.items():
                for channels, folder, seconds in takes:
                    cpu, memory = cost(*arguments, folder, repeats=1)
                    print(
                        f"{name:19}{channels:8}  {seconds:7}  {cpu / seconds:11.4f}  {memory:7.0f}"
                    )
        finally:
            broker.stop()


if __name__ == "__main__":
    main()
