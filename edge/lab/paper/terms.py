"""The gaze paper's building blocks (section 4). Each gives log-odds (n,), and can join a graph."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture

from edge.lab.graphs import INTEGERS, Graph
from edge.lab.paper.examples import Examples
from edge.units import Floats, Ints

COMPONENTS = 8
MIXTURE_SAMPLES = 30_000
REGRESSION_SAMPLES = 200_000
# Far from its training data a ratio of Gaussians is huge and means nothing.
RATIO_LIMIT = 6.0
# An array's size is the number of these that its working microphones exceed.
SIZE_LIMITS = np.array([4, 10])
# A size with fewer examples than this learns from every array instead.
LEAST_SAMPLES_OF_A_SIZE = 2_000


class Term(Protocol):
    def __call__(self, examples: Examples) -> Floats: ...

    def add_to(self, graph: Graph) -> str:
        """The same in ONNX, as (n, 1)."""


Fit = Callable[[Examples, np.random.Generator], Term]


class Regression:
    """Logistic regression on some of the inputs: p(v|a), p(v|g), or p(v|a,g) of Eq. 3."""

    def __init__(
        self, names: tuple[str, ...], freedom: float, examples: Examples, rng: np.random.Generator
    ) -> None:
        """`freedom` is the inverse of the penalty on the weights."""
        self._widths = {name: examples.inputs[name].shape[1] for name in names}
        some = examples[rng.permutation(len(examples))[:REGRESSION_SAMPLES]]
        self._model = LogisticRegression(C=freedom, solver="newton-cholesky")
        self._model.fit(self._features(some), some.speaking)

    def __call__(self, examples: Examples) -> Floats:
        return np.asarray(self._model.decision_function(self._features(examples)))

    def add_to(self, graph: Graph) -> str:
        features = graph("Concat", *(graph.input(*each) for each in self._widths.items()), axis=1)
        return graph("Gemm", features, self._model.coef_.T, self._model.intercept_)

    def _features(self, examples: Examples) -> Floats:
        return np.hstack([examples.inputs[name] for name in self._widths], dtype=float)


class MixtureRatio:
    """log p(a|v=1) - log p(a|v=0), each a Gaussian mixture."""

    def __init__(self, name: str, examples: Examples, rng: np.random.Generator) -> None:
        self._name = name
        self._mixtures = [
            GaussianMixture(
                COMPONENTS, reg_covar=1e-5, max_iter=500, random_state=int(rng.integers(2**31))
            ).fit(rng.permutation(examples.inputs[name][rows])[:MIXTURE_SAMPLES].astype(float))
            for rows in (examples.speaking, ~examples.speaking)
        ]

    def __call__(self, examples: Examples) -> Floats:
        samples = examples.inputs[self._name].astype(float)
        speaking, silent = (mixture.score_samples(samples) for mixture in self._mixtures)
        return np.asarray(speaking - silent).clip(-RATIO_LIMIT, RATIO_LIMIT)

    def add_to(self, graph: Graph) -> str:
        samples = graph.input(self._name, self._mixtures[0].n_features_in_)
        ratio = graph("Sub", *(_add_mixture(graph, samples, each) for each in self._mixtures))
        return graph("Clip", ratio, -RATIO_LIMIT, RATIO_LIMIT)


def _add_mixture(graph: Graph, samples: str, mixture: GaussianMixture) -> str:
    """Log-density (n, 1), less a constant that depends only on the width."""
    whiteners = mixture.precisions_cholesky_
    count, width, _ = whiteners.shape
    offsets = -np.einsum("ki,kij->kj", mixture.means_, whiteners).ravel()
    whitened = graph("Gemm", samples, np.hstack(list(whiteners)), offsets)
    halved_sums = -0.5 * np.repeat(np.eye(count), width, axis=0)
    scales = np.log(mixture.weights_) + np.log(np.einsum("kii->ki", whiteners)).sum(1)
    components = graph("Gemm", graph("Mul", whitened, whitened), halved_sums, scales)
    return graph("ReduceLogSumExp", components, axes=[1])


class BySize:
    """The paper has one array. Spectra differ so much between arrays that each size has its own."""

    def __init__(self, fit: Fit, examples: Examples, rng: np.random.Generator) -> None:
        own = (examples[_sizes(examples) == size] for size in range(len(SIZE_LIMITS) + 1))
        terms = [fit(e, rng) if e.rarer_class >= LEAST_SAMPLES_OF_A_SIZE else None for e in own]
        general = None if all(terms) else fit(examples, rng)
        self._terms = [term for each in terms if (term := each or general)]

    def __call__(self, examples: Examples) -> Floats:
        sizes, odds = _sizes(examples), np.empty(len(examples))
        for size in np.unique(sizes):
            odds[sizes == size] = self._terms[size](examples[sizes == size])
        return odds

    def add_to(self, graph: Graph) -> str:
        exceeded = graph("Greater", graph.input("mics", 1, integers=True), SIZE_LIMITS)
        size = graph("ReduceSum", graph("Cast", exceeded, to=INTEGERS), [1])
        return graph.choose([term.add_to(graph) for term in self._terms], size)


def _sizes(examples: Examples) -> Ints:
    return np.asarray((examples.inputs["mics"] > SIZE_LIMITS).sum(1))
