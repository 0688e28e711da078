import pytest

from edge.errors import InputError
from edge.formats.heads import open_heads
from edge.vision.heads import Head

HEADER = "time,person,x,y,z,facing,pitch\n"
ROWS = ["0.1,Zoé,-0.5,1.2,1.6,270.5,-3\n", "0.2,Ana B,0.5,1.4,1.7,250,2.5\n"]
CLEAN = HEADER + "".join(ROWS)


def heads(folder, text, encoding="utf-8"):
    (folder / "heads.csv").write_bytes(text.encode(encoding))
    with open_heads(folder / "heads.csv") as rows:
        return list(rows)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "Board 12\n\n" + HEADER.upper() + ROWS[0] + ",,,,,,\n\n" + ROWS[1],
        HEADER + ROWS[1] + HEADER + ROWS[0],
        CLEAN.upper().replace("ZOÉ", "Zoé").replace("ANA B", "Ana B"),
        "note," + CLEAN.replace("\n0", "\nseen,0"),
        CLEAN.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
    ],
)
def test_heads_read_the_same_however_they_were_saved(tmp_path, text):
    assert heads(tmp_path, text) == [
        Head(0.1, "Zoé", -0.5, 1.2, 1.6, 270.5, -3),
        Head(0.2, "Ana_B", 0.5, 1.4, 1.7, 250, 2.5),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header line"),
        (CLEAN.replace("facing", "yaw"), "needs a header line"),
        (CLEAN.replace("1.4", "near"), "line 3: y is 'near'"),
        (CLEAN.replace("1.4", "nan"), "line 3: y is 'nan'"),
        (CLEAN.replace("1.4", "1400"), "line 3: .*millimetres"),
        (CLEAN.replace("1.2", "1,2"), "line 2: 8 values"),
        (CLEAN.replace("0.1,", "1798884000,"), "line 2: .*clock time"),
        (CLEAN + "0.3,Ana\n", "line 4: 2 values"),
    ],
)
def test_bad_heads_name_the_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        heads(tmp_path, text)


def test_a_name_in_another_letter_case_is_the_same_person(tmp_path):
    assert {head.person for head in heads(tmp_path, CLEAN.replace("Ana B", "ZOÉ"))} == {"Zoé"}


def test_another_encoding_is_refused_and_not_guessed(tmp_path):
    with pytest.raises(InputError, match="save it as UTF-8"):
        heads(tmp_path, CLEAN, "cp1252")
