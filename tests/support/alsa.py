"""The real ALSA library with no sound card: its file plugin plays the part of the device."""

import numpy as np


def encode(samples, sample_format):
    if sample_format == "FLOAT_LE":
        return samples.astype("<f4").tobytes()
    bits = int(sample_format[1:3])
    words = np.round(samples.astype(float) * 2 ** (bits - 1)).astype("<i4", order="C")
    if sample_format == "S24_3LE":
        return words.view("u1").reshape(-1, 4)[:, :3].tobytes()
    if sample_format == "S24_LE":
        words &= 0xFFFFFF
    return words.astype("<i2" if bits == 16 else "<i4").tobytes()


def install_device(folder, monkeypatch, data):
    """`fake` gives `data` in whatever layout is asked of it; `six` only ever has six channels."""
    (folder / "input.raw").write_bytes(data)
    bindings = " ".join(f"bindings.{n} {{ slave a; channel {n} }}" for n in range(6))
    (folder / "asound.conf").write_text(
        f'pcm.fake {{ type file; slave.pcm null; file "/dev/null"; format raw;'
        f' infile "{folder}/input.raw" }}\n'
        f"pcm.fixed {{ type multi; slaves.a {{ pcm null; channels 6 }} {bindings} }}\n"
        f'pcm.six {{ type file; slave.pcm fixed; file "/dev/null"; format raw;'
        f' infile "{folder}/input.raw" }}\n'
    )
    monkeypatch.setenv("ALSA_CONFIG_PATH", f"/usr/share/alsa/alsa.conf:{folder}/asound.conf")
