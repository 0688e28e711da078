"""RTTM, role lists and ELAN files, as people save them."""

import json

import pympi
import pytest

from edge.errors import InputError
from edge.formats.labels import find_labels, read_speech
from edge.formats.roles import read_role_list
from edge.turns.speech import Speech
from tests.support import talk
from tests.support.command import output, refusal, rttm_rows

LINES = [
    "SPEAKER a 1 0.5 2 <NA> <NA> Zoé <NA> <NA>\n",
    "SPEAKER a 1 2.5 1.25 <NA> <NA> Ana_B <NA> <NA>\n",
    "SPEAKER a 1 4 1 <NA> <NA> Zoé <NA> <NA>\n",
]
RTTM = "".join(LINES)
ROLES = "meeting,speaker,role,split\na,Zoé,PM,train\na,Ana B,UI,train\nb,Zoé,UI,test\n"


def saved(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + RTTM.replace("\n", "\r\n\r\n"),
        RTTM.replace(" ", ";").replace(".", ",") + ";;;;;;;;;\n",
        RTTM.replace(" ", ",").replace("0.5", '"0,5"') + ",,,,,,,,,\n",
        RTTM.replace(" ", "\t").replace("_", " "),
        RTTM.replace(" ", "   ").replace("_", " "),
        RTTM.replace(" <NA>\n", "\n").replace("SPEAKER", "speaker").replace("NA", "na"),
        ";; note\nSPKR-INFO a 1 <NA> <NA> <NA> unknown Zoé <NA>\n" + "".join(LINES[::-1]),
        LINES[0] + LINES[1] + LINES[2].upper().replace("É", "E\N{COMBINING ACUTE ACCENT}"),
    ],
)
def test_rttm_reads_the_same_however_it_was_saved(tmp_path, text):
    expected = [Speech(0.5, 2.5, "Zoé"), Speech(2.5, 3.75, "Ana_B"), Speech(4, 5, "Zoé")]
    assert read_speech(saved(tmp_path, "a.rttm", text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RTTM.replace("1.25", "-1"), "line 2: .*negative"),
        (RTTM.replace("2.5", "0:02"), "line 2: start is '0:02'"),
        (RTTM.replace("2.5", "1798884000"), "line 2: .*too large"),
        (RTTM.replace("Ana_B <NA>", "Ana B"), "line 2: expected SPEAKER"),
        (RTTM.replace("Ana_B <NA>", "Speaker 2"), "line 2: expected SPEAKER"),
        (RTTM.replace("Ana_B", "<NA>"), "line 2: .*name the speaker"),
        (RTTM.replace(" ", ",").replace("1.25", "1,25"), "line 2: expected SPEAKER"),
        (RTTM + "4 5 Zoé", "line 4: expected SPEAKER"),
        (RTTM.replace("a 1 4", "b 1 4"), "several recordings, such as a and b"),
    ],
)
def test_bad_rttm_names_the_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_speech(saved(tmp_path, "a.rttm", text))


def test_a_recordings_name_matches_with_spaces_and_decomposed_accents(tmp_path):
    roles = read_role_list(saved(tmp_path, "roles.csv", ROLES.replace("\nb,", "\nCafé 1,")))
    name = "cafe\N{COMBINING ACUTE ACCENT} 1"
    assert (roles.role(name, "Zoé"), roles.split(name)) == ("UI", "test")


def test_a_meeting_that_two_files_describe_is_not_counted_twice(tmp_path):
    assert [*find_labels([saved(tmp_path, "first.rttm", RTTM).parent])] == ["a"]
    with pytest.raises(InputError, match="describes a, as another file does"):
        find_labels([saved(tmp_path, "second.RTTM", RTTM).parent])


@pytest.mark.parametrize(
    "text",
    [
        ROLES,
        "\ufeffRoles\r\n\r\n" + ROLES.replace(",", ";").replace("\n", "\r\n;;;\r\n"),
        ROLES.replace("a,Ana B,UI,train", "A,ANA  b,UI,Train").replace("Zoé,UI", "zoé,ui"),
    ],
)
def test_a_role_list_reads_the_same_however_it_was_saved(tmp_path, text):
    roles = read_role_list(saved(tmp_path, "roles.csv", text))
    assert roles.cast("a", ["Zoé", "Ana_B"]) == {"Zoé": "PM", "Ana_B": "UI"}
    assert (roles.role("B", "ZOÉ"), roles.split("B"), roles.split("c")) == ("UI", "test", "")
    assert roles.cast("c", ["Zoé"]) is None
    with pytest.raises(InputError, match="no role to Ben in a"):
        roles.cast("a", ["Zoé", "Ben"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROLES + "a,zoé,ME,train", "line 5: Zoé already has the role PM"),
        (ROLES + "a,Ben,ME,test", "line 5: .*already in the train split"),
        ("speaker,role\nZoé,\n", "gives nobody a role"),
    ],
)
def test_a_role_list_that_contradicts_itself_names_the_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_role_list(saved(tmp_path, "roles.csv", text))


@pytest.fixture(scope="module")
def written(recording, tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    kinds = {"--rttm": "a.rttm", "--elan": "a.eaf", "--jsonl": "a.jsonl", "--csv": "a.csv"}
    output(
        "diarize", recording, *(x for flag, name in kinds.items() for x in (flag, folder / name))
    )
    return folder


def test_every_format_says_the_same(written):
    rows = rttm_rows((written / "a.rttm").read_text())
    talk.assert_matches(rows)
    assert [(s.person, s.start, s.end) for s in read_speech(written / "a.eaf")] == [
        pytest.approx(row) for row in rows
    ]
    lines = [json.loads(line) for line in (written / "a.jsonl").read_text().splitlines()]
    segments = [line for line in lines if line.pop("type") == "segment"]
    assert [(s["person"], s["role"], s["kind"]) for s in segments[:2]] == [
        ("zoe", "presenter", "speech"),
        ("ben", "audience", "backchannel"),
    ]
    assert {(line["person"], line["target"]) for line in lines if "target" in line} == {
        (name, "poster") for name in talk.AZIMUTHS
    }
    table = [[*segments[0]], *(map(str, segment.values()) for segment in segments)]
    assert (written / "a.csv").read_text().splitlines() == [",".join(row) for row in table]


def test_an_elan_file_that_another_program_corrected_reads_back(written, tmp_path, caplog):
    eaf = pympi.Eaf(written / "a.eaf")
    assert [*eaf.get_tier_names()] == ["ana", "ana gaze", "ben", "ben gaze", "zoe", "zoe gaze"]
    assert (written / eaf.media_descriptors[0]["RELATIVE_MEDIA_URL"]).is_file()
    eaf.remove_all_annotations_from_tier("ben")
    eaf.remove_tier("zoe")
    eaf.rename_tier("ana", "Ana Núñez")
    eaf.remove_all_annotations_from_tier("Ana Núñez")
    eaf.add_annotation("Ana Núñez", 8800, 11_500, "What <is> this?")
    eaf.add_tier("late", ling="speech")
    eaf.add_annotation("late", 100, 900)
    eaf.add_linguistic_type("remarks")
    eaf.add_tier("notes", ling="remarks")
    eaf.add_annotation("notes", 0, 5000, "a door slams")
    eaf.to_file(tmp_path / "b.eaf")
    assert read_speech(tmp_path / "b.eaf") == [(0.1, 0.9, "late"), (8.8, 11.5, "Ana_Núñez")]
    assert "leaving out the tiers notes" in caplog.text


def test_a_corrected_elan_file_is_never_replaced(meeting, tmp_path):
    call = "diarize", meeting, "--method", "ib", "--elan", (path := tmp_path / "a.eaf")
    assert output(*call) == output(*call) == ""
    path.write_text(corrected := path.read_text().replace('"v1"', '"Ana"'))
    assert "may hold someone's corrections" in refusal(*call)
    assert path.read_text() == corrected


def test_an_elan_file_from_elsewhere_must_be_clear_about_its_speakers(tmp_path):
    eaf = pympi.Eaf()
    eaf.add_linked_file("take.wav", mimetype="audio/x-wav", time_origin=2000)
    eaf.add_tier("Ana")
    eaf.add_annotation("Ana", 0, 1500, "hello")
    eaf.to_file(tmp_path / "a.eaf")
    assert read_speech(tmp_path / "a.eaf") == [(2, 3.5, "Ana")]

    text = (tmp_path / "a.eaf").read_text()
    with pytest.raises(InputError, match="on tier Ana has no usable start and end"):
        read_speech(saved(tmp_path, "b.eaf", text.replace('TIME_VALUE="1500"', "")))
    with pytest.raises(InputError, match=r"not an ELAN file \(.*line"):
        read_speech(saved(tmp_path, "b.eaf", text[:-30]))
    eaf.add_linguistic_type("gesture")
    eaf.add_tier("hands", ling="gesture")
    eaf.add_annotation("hands", 0, 900)
    eaf.to_file(tmp_path / "c.eaf")
    with pytest.raises(InputError, match="which of Ana, hands are speakers"):
        read_speech(tmp_path / "c.eaf")
