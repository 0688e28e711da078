"""Writing files, and cells that a spreadsheet will open."""

import re

import pytest

from edge.errors import InputError
from edge.formats.text import as_text_cell, writing


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.rttm"
    path.write_text("old")

    def fail_halfway():
        with writing(path) as file:
            file.write("new")
            raise InputError("damaged audio")

    with pytest.raises(InputError):
        fail_halfway()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.rttm", "old")]


@pytest.mark.parametrize("text", ["=1", " +1", "\t=1", "a\r=1", "a;=1;", 'a;"@1'])
def test_no_cell_starts_a_formula_however_the_line_is_split(text):
    cells = re.split(r"[;\r\n\t]", as_text_cell(text))
    assert not any(cell.lstrip(' "').startswith(tuple("=+-@")) for cell in cells)
    assert "".join(cells).replace("'", "").split() == text.replace(";", "").split()
