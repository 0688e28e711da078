"""The signal subspace of each block of frames: the eigenvectors in Eq. 1 of the gaze paper.

A block X (mics x frames) has the correlation matrix X X^H and the Gram matrix X^H X. They share
their eigenvalues, so whichever is smaller is decomposed.
"""

from dataclasses import dataclass

import numpy as np

from edge.spatial.eigen import leading_direction, leading_eigenvectors
from edge.units import BLOCK_FRAMES, Complexes, Floats

# Far below the energy of one bit of 24-bit audio; it keeps digital silence finite.
NO_ENERGY = np.float32(1e-25)
NO_LENGTH = np.float32(1e-36)


@dataclass(frozen=True)
class Subspace:
    basis: Complexes  # (bins, sources, blocks, mics), orthonormal over the microphones
    power: Floats  # (blocks, bins), for one microphone and one frame


def signal_subspace(spectra: Complexes, sources: int, stride: int = 1) -> Subspace:
    """Decompose every `stride`-th block of `spectra` (mics, frames, bins), ending with the last."""
    mics, frames, _ = spectra.shape
    sources = min(sources, mics - 1, BLOCK_FRAMES - 1)
    members = [
        slice(stride - 1 + n, frames - BLOCK_FRAMES + 1 + n, stride) for n in range(BLOCK_FRAMES)
    ]
    decompose = _by_correlation if mics <= BLOCK_FRAMES else _by_gram
    vectors, energy = decompose(spectra, members, sources)
    basis = np.ascontiguousarray(vectors.transpose(3, 0, 2, 1))
    return Subspace(basis, energy / (mics * BLOCK_FRAMES))


def strongest_source(blocks: Complexes) -> Complexes:
    """The subspace of one source (batch, mics, 1) in a few blocks (batch, mics, frames).

    It has unit length, or none in digital silence.
    """
    gram = blocks.conj().swapaxes(1, 2) @ blocks
    vectors = blocks @ leading_direction(gram.transpose(1, 2, 0).copy()).T[..., None]
    parts = vectors.view(np.float32).reshape(len(vectors), -1)
    vectors *= ((np.einsum("bn,bn->b", parts, parts) + NO_LENGTH) ** -0.5)[:, None, None]
    return np.asarray(vectors)


def _by_correlation(
    spectra: Complexes, members: list[slice], sources: int
) -> tuple[Complexes, Floats]:
    products = spectra[:, None] * spectra.conj()
    correlation = products[:, :, members[0]].copy()
    for frames in members[1:]:
        correlation += products[:, :, frames]
    return _decompose(correlation, sources)


def _by_gram(spectra: Complexes, members: list[slice], sources: int) -> tuple[Complexes, Floats]:
    # Neighbouring blocks share all but a few products, so each lag is multiplied only once.
    conjugate = spectra.conj()
    gram = np.empty((BLOCK_FRAMES, BLOCK_FRAMES, *spectra[0, members[0]].shape), np.complex64)
    for lag in range(BLOCK_FRAMES):
        products = (conjugate[:, : -lag or None] * spectra[:, lag:]).sum(0)
        for row in range(BLOCK_FRAMES - lag):
            gram[row, row + lag] = products[members[row]]
            np.conjugate(gram[row, row + lag], out=gram[row + lag, row])
    weights, energy = _decompose(gram, sources)

    vectors = weights[:, 0, None] * spectra[:, members[0]]
    for n in range(1, BLOCK_FRAMES):
        vectors += weights[:, n, None] * spectra[:, members[n]]
    parts = vectors.view(np.float32)
    squares = np.einsum("smtf,smtf->stf", parts, parts)
    # The last term shrinks a vector that is nothing but rounding error, instead of inflating it.
    lengths = np.sqrt(squares[..., ::2] + squares[..., 1::2] + np.float32(1e-9) * energy)
    vectors *= (1 / lengths).astype(np.complex64)[:, None]
    return vectors, energy


def _decompose(matrices: Complexes, sources: int) -> tuple[Complexes, Floats]:
    """Eigenvectors (sources, size, blocks, bins) and traces of (size, size, blocks, bins)."""
    size = len(matrices)
    energy = np.trace(matrices).real + NO_ENERGY
    matrices *= (1 / energy).astype(np.complex64)
    vectors = leading_eigenvectors(matrices.reshape(size, size, -1), sources)
    return vectors.reshape(sources, size, *energy.shape), energy
