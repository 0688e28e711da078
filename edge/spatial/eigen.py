"""Leading eigenvectors of many small Hermitian matrices at once.

LAPACK spends microseconds on each 5x5 matrix, and MUSIC has 7,000 of them a second. Here the batch
is the last axis, so each line of a textbook method is one vector operation over all of them:
Householder reduction, Laguerre's iteration for the roots, and one inverse iteration.
"""

import numpy as np

from edge.units import Complexes, Floats

# Added to the unit-trace matrices, just above float32 rounding, so that every root is positive.
RIDGE = 1e-6
LAGUERRE_STEPS = 3
# Keeps the phase of a zero entry defined.
TINY = np.float32(1e-15)
SQUARINGS, NO_TRACE = 6, np.float32(1e-30)


def leading_eigenvectors(matrices: Complexes, count: int) -> Complexes:
    """Eigenvectors (count, size, batch) of the `count` largest eigenvalues, largest first.

    `matrices` is (size, size, batch), positive semi-definite with a trace of one or zero, and is
    overwritten.
    """
    diagonal, below, reflectors = _tridiagonalise(matrices)
    size_below = np.abs(below)
    main, side = diagonal.astype(np.float64) + RIDGE, size_below.astype(np.float64)
    values = _largest_roots(_characteristic(main, side), count)
    vectors = _inverse_iteration(main, side, values).astype(np.complex64)

    phases = below * (1 / size_below)
    for row in range(1, len(phases)):
        phases[row] *= phases[row - 1]
    vectors[:, 1:] *= phases
    for reflector in reversed(reflectors):
        tail = vectors[:, -len(reflector) :]
        tail -= reflector * (reflector.conj() * tail).sum(1, keepdims=True)
    return vectors


def leading_direction(matrices: Complexes) -> Complexes:
    """The first eigenvector (size, batch) of each of (size, size, batch), at any length.

    For a small batch, a few large operations are quicker than the many above. Each squaring
    squares the ratio of the second eigenvalue to the first, until one column is as good as another.
    """
    for squaring in range(SQUARINGS):
        if squaring % 3 == 0:
            matrices = matrices * (1 / (matrices.trace().real + NO_TRACE))
        matrices = (matrices[:, :, None] * matrices).sum(1)
    longest = matrices.diagonal().real.argmax(1)
    return matrices[:, longest, np.arange(len(longest))]


def _tridiagonalise(matrices: Complexes) -> tuple[Floats, Complexes, list[Complexes]]:
    """The diagonal, the complex subdiagonal, and each u of the reflections I - u u^H."""
    size, _, batch = matrices.shape
    below = np.empty((size - 1, batch), np.complex64)
    reflectors = []
    for k in range(size - 2):
        u = matrices[k + 1 :, k].copy()
        u[0] += TINY
        sizes = np.abs(u)
        length = np.sqrt((sizes * sizes).sum(0))
        below[k] = u[0] * (-length / sizes[0])
        u[0] -= below[k]
        u *= 1 / np.sqrt(length * (length + sizes[0]))
        u_conj = u.conj()

        rest = matrices[k + 1 :, k + 1 :]
        p = (rest * u).sum(1)
        p -= u * (0.5 * (u_conj * p).sum(0))
        rest -= p[:, None] * u_conj
        rest -= u[:, None] * p.conj()
        reflectors.append(u)
    below[-1] = matrices[-1, -2] + TINY
    index = np.arange(size)
    return matrices[index, index].real, below, reflectors


def _characteristic(main: Floats, side: Floats) -> Floats:
    """Coefficients of det(x I - T) for a real tridiagonal T, lowest power first."""
    size, batch = main.shape
    older, newer = np.empty((0, batch)), np.ones((1, batch))
    for k in range(size):
        current = np.zeros((k + 2, batch))
        current[1:] = newer
        current[:-1] -= main[k] * newer
        current[:-2] -= side[k - 1] ** 2 * older
        older, newer = newer, current
    return newer


def _largest_roots(polynomial: Floats, count: int) -> Floats:
    """Roots (count, batch), largest first, of monic polynomials whose roots are all positive."""
    roots = np.empty((count, polynomial.shape[1]))
    for root in roots:
        n = len(polynomial) - 1
        # No root lies above this bound (Samuelson), and from above Laguerre's steps only descend.
        total = -polynomial[-2]
        pairs = polynomial[-3] if n > 1 else 0.0
        root[:] = (total + np.sqrt(np.abs((n - 1) * ((n - 1) * total**2 - 2 * n * pairs)))) / n
        for _ in range(LAGUERRE_STEPS if n > 2 else 0):
            value, slope, half_curve = root + polynomial[-2], root.copy(), np.ones_like(root)
            slope += value
            value *= root
            value += polynomial[-3]
            for coefficient in polynomial[-4::-1]:
                for high, low in ((half_curve, slope), (slope, value), (value, coefficient)):
                    high *= root
                    high += low
            spread = np.sqrt(np.abs((n - 1) ** 2 * slope**2 - 2 * n * (n - 1) * value * half_curve))
            root -= n * value / (np.abs(slope) + spread + 1e-300)
        np.clip(root, RIDGE / 2, 2, out=root)

        # Dividing from the constant term upwards is the stable way to remove the largest root.
        quotient, inverse = np.ones((n, len(root))), 1 / root
        carry: Floats | float = 0.0
        for power in range(n - 1):
            carry = quotient[power] = (carry - polynomial[power]) * inverse
        polynomial = quotient
    return roots


def _inverse_iteration(main: Floats, side: Floats, values: Floats) -> Floats:
    """Orthonormal eigenvectors (count, size, batch) of a real tridiagonal matrix."""
    size = len(main)
    pivots = main[:, None] - values * (1 + 1e-9)
    solved = np.empty_like(pivots)
    # Any start will do that is not orthogonal to the answer; each vector has its own, so that
    # equal eigenvalues still give different vectors.
    solved[:] = np.cos(np.outer(np.arange(size) + 0.4, np.arange(len(values)) + 0.3))[..., None]
    for k in range(size):
        pivots[k] = 1 / (pivots[k] + 1e-40)
        if k + 1 < size:
            ratio = side[k] * pivots[k]
            pivots[k + 1] -= ratio * side[k]
            solved[k + 1] -= ratio * solved[k]
    solved[-1] *= pivots[-1]
    for k in reversed(range(size - 1)):
        solved[k] -= side[k] * solved[k + 1]
        solved[k] *= pivots[k]

    vectors = solved.transpose(1, 0, 2)
    for n, vector in enumerate(vectors):
        for earlier in vectors[:n]:
            vector -= earlier * (earlier * vector).sum(0)
        vector *= 1 / np.sqrt((vector * vector).sum(0) + 1e-300)
    return vectors
