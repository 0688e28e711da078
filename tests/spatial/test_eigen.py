import numpy as np
import pytest

from edge.spatial.eigen import leading_eigenvectors
from edge.spatial.subspace import strongest_source


def solve(matrices, count):
    """(batch, size, size) in, (batch, size, count) out, as LAPACK has them."""
    batch_last = np.ascontiguousarray(matrices.transpose(1, 2, 0), np.complex64)
    return leading_eigenvectors(batch_last, count).transpose(2, 1, 0)


def projector(vectors):
    return vectors @ vectors.conj().swapaxes(1, 2)


@pytest.mark.parametrize(("size", "count"), [(2, 1), (3, 2), (4, 1), (4, 3), (5, 2), (5, 4)])
@pytest.mark.parametrize("dominance", [0, 10])
def test_spans_what_lapack_does(size, count, dominance):
    rng = np.random.default_rng(size)
    factors = rng.normal(size=(2000, size, 6, 2)) @ [1, 1j]
    factors[..., 0] *= 1 + dominance
    matrices = projector(factors)
    matrices /= np.trace(matrices, axis1=1, axis2=2)[:, None, None]
    expected = np.linalg.eigh(matrices)[1][..., -count:]
    errors = np.abs(projector(solve(matrices, count)) - projector(expected)).max((1, 2))
    assert np.quantile(errors, 0.99) < 1e-3


@pytest.mark.parametrize(
    "matrix",
    [np.zeros((5, 5)), np.eye(5) / 5, np.ones((5, 5)) / 5, np.diag([0, 0, 0.5, 0, 0.5])],
    ids=["zero", "identity", "rank one", "diagonal"],
)
def test_singular_and_repeated_eigenvalues_give_orthonormal_vectors(matrix):
    (vectors,) = solve(matrix[None], 2)
    np.testing.assert_allclose(vectors.conj().T @ vectors, np.eye(2), atol=1e-4)
    leading = (vectors[:, 0].conj() @ matrix @ vectors[:, 0]).real
    assert leading == pytest.approx(np.linalg.eigvalsh(matrix)[-1], abs=1e-3)


@pytest.mark.parametrize("mics", [2, 4, 19])
@pytest.mark.parametrize("level", [1e-6, 1, 1e3])
def test_the_strongest_source_is_lapacks_first_singular_vector(mics, level):
    blocks = level * np.random.default_rng(mics).normal(size=(2000, mics, 5, 2)) @ [1, 1j]
    found = strongest_source(blocks.astype(np.complex64))
    errors = np.abs(projector(found) - projector(np.linalg.svd(blocks)[0][..., :1])).max((1, 2))
    assert np.quantile(errors, 0.97) < 1e-3


def test_digital_silence_has_no_strongest_source():
    assert not strongest_source(np.zeros((3, 4, 5), np.complex64)).any()
