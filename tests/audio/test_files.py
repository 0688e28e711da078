import struct

import numpy as np
import pytest
import soundfile

from edge.audio.files import AudioFile
from edge.errors import InputError

SAMPLES = (np.random.default_rng(0).integers(-9000, 9000, (5000, 4)) / 2**15).astype(np.float32)


def read(path):
    return np.concatenate(list(AudioFile(path).blocks(0.1)))


@pytest.mark.parametrize("declared", [0, 1200, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
@pytest.mark.parametrize(
    ("kind", "subtype"), [("WAV", "PCM_16"), ("WAVEX", "PCM_24"), ("WAV", "FLOAT")]
)
def test_a_wav_whose_header_was_never_finished_is_read_to_its_end(
    tmp_path, declared, kind, subtype
):
    path = tmp_path / "killed.wav"
    soundfile.write(path, SAMPLES, 16_000, subtype, format=kind)
    data = bytearray(path.read_bytes()[:-1])
    struct.pack_into("<I", data, 4, min(declared + 36, 0xFFFFFFFF))
    struct.pack_into("<I", data, data.index(b"data") + 4, declared)
    path.write_bytes(data)
    np.testing.assert_array_equal(read(path), SAMPLES[:-1])


@pytest.mark.parametrize("tail", [b"LIST\x04\0\0\0INFO", b"ID3\x04" + bytes(60), b"\0"])
def test_tags_after_the_samples_are_not_read_as_sound(tmp_path, tail):
    path = tmp_path / "tagged.wav"
    soundfile.write(path, SAMPLES, 16_000)
    path.write_bytes(path.read_bytes() + tail)
    np.testing.assert_array_equal(read(path), SAMPLES)


def test_a_flac_cut_short_is_reported_and_not_silently_shortened(tmp_path):
    path = tmp_path / "cut.flac"
    soundfile.write(path, np.tile(SAMPLES, (8, 1)), 16_000)
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(InputError, match="damaged"):
        read(path)
