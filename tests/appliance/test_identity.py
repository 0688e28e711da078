import os

import pytest

from edge.appliance import identity
from edge.appliance.identity import board_id
from edge.cli import app, options
from edge.config import Board
from edge.errors import InputError


def test_cloned_cards_get_different_ids_that_survive_a_new_bridge(tmp_path):
    def machine(name, address, bridge):
        for adapter, value in (("eth0", address), ("br0", bridge)):
            (folder := tmp_path / name / "sys/class/net" / adapter).mkdir(parents=True)
            (folder / "address").write_text(value)
        (tmp_path / name / "sys/class/net/eth0/device").mkdir()
        return board_id(Board(), tmp_path / name)

    assert (
        machine("a", "02:01", "1")
        == machine("rebooted", "02:01", "2")
        != machine("b", "02:02", "1")
    )


def test_the_services_user_finds_the_services_state_from_a_shell_too(tmp_path, monkeypatch):
    monkeypatch.setattr(identity, "SYSTEM_STATE", tmp_path)
    if os.geteuid() == 0:
        os.chown(tmp_path, 999, 999)
    owner = tmp_path.stat().st_uid
    for user in owner, owner + 1:
        monkeypatch.setattr(os, "geteuid", lambda user=user: user)
        assert (identity.state_dir(Board()) == tmp_path) == (user == owner)


def test_with_no_serial_number_or_adapter_the_id_still_lasts(tmp_path):
    (tmp_path / "etc").mkdir()
    ids = []
    for machine_id in "", "", "a1", "a1", "b2":
        (tmp_path / "etc/machine-id").write_text(machine_id)
        ids.append(board_id(Board(), tmp_path))
    assert [ids.index(each) for each in ids] == [0, 0, 2, 2, 4]


@pytest.mark.parametrize(
    "command",
    [
        *("run", "doctor", "calibrate", "record take --seconds 1"),
        *("models status", "models update", "models rollback"),
    ],
)
def test_another_user_is_not_given_their_own_state_for_the_services(command, tmp_path, monkeypatch):
    (config := tmp_path / "board.toml").write_text('[mqtt]\nhost = "127.0.0.1"\nport = 1\n')
    stranger = tmp_path.stat().st_uid + 1
    monkeypatch.setattr(options, "SYSTEM_CONFIG", config)
    monkeypatch.setattr(identity, "SYSTEM_STATE", tmp_path)
    monkeypatch.setattr(os, "geteuid", lambda: stranger)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "own"))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="sudo -u posterboard"):
        app([*command.split(), "--config", str(config)], standalone_mode=False)
