import sqlite3
from contextlib import closing

import pytest

from edge.appliance.identity import board_id
from edge.appliance.outbox import Outbox
from edge.config import Board
from edge.errors import InputError


def test_letters_stay_in_order_until_they_are_removed(tmp_path):
    with closing(Outbox(tmp_path / "outbox.sqlite")) as outbox:
        for payload in "abc":
            outbox.add("segment", payload)
        outbox.remove([outbox.oldest(1)[0].number])
    with closing(Outbox(tmp_path / "outbox.sqlite")) as outbox:
        assert (outbox.backlog, [letter.payload for letter in outbox.oldest(9)]) == (2, ["b", "c"])


def test_an_outbox_that_cannot_be_read_is_left_as_it_is(tmp_path):
    newer, corrupt = tmp_path / "newer.sqlite", tmp_path / "corrupt.sqlite"
    with closing(sqlite3.connect(newer)) as database:
        database.execute("PRAGMA user_version = 2")
    corrupt.write_bytes(b"not a database" * 100)
    for path, message in ((newer, "newer posterboard"), (corrupt, "move it aside")):
        before = path.read_bytes()
        with pytest.raises(InputError, match=message):
            Outbox(path)
        assert path.read_bytes() == before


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
