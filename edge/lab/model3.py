"""Model 3 of the gaze paper: log p(a|v) + beta log p(v|g), fitted for each role (Eq. 8 and 9).

The paper has one array. Spectra differ so much between arrays that here each size of array has its
own mixtures, and the graph picks among them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture

from edge.errors import InputError
from edge.events import ROLES
from edge.fusion.scoring import SMOOTHING_STEPS
from edge.lab.examples import Examples
from edge.lab.graphs import INTEGERS, Graph
from edge.units import STEP_SECONDS, Floats, Ints

COMPONENTS = 8
MIXTURE_SAMPLES = 30_000
LEAST_SAMPLES = 100
# An array's size is the number of these that its working microphones exceed.
SIZE_LIMITS = np.array([4, 10])
# A size with fewer examples than this learns from every array instead.
LEAST_SAMPLES_OF_A_SIZE = 2_000
# Far from its training data a ratio of Gaussians is huge and means nothing.
RATIO_LIMIT = 6.0


def _sizes(examples: Examples) -> Ints:
    return np.asarray((examples.mics > SIZE_LIMITS).sum(1))


def _rarer_class(examples: Examples) -> int:
    return int(min(examples.speaking.sum(), (~examples.speaking).sum()))


@dataclass(frozen=True)
class _Mixtures:
    speaking: GaussianMixture
    silent: GaussianMixture

    @classmethod
    def fit(cls, examples: Examples, rng: np.random.Generator) -> "_Mixtures":
        speaking, silent = (
            GaussianMixture(COMPONENTS, reg_covar=1e-5, random_state=int(rng.integers(2**31))).fit(
                rng.permutation(examples.acoustic[rows])[:MIXTURE_SAMPLES].astype(float)
            )
            for rows in (examples.speaking, ~examples.speaking)
        )
        return cls(speaking, silent)

    def ratio(self, acoustic: Floats) -> Floats:
        samples = acoustic.astype(float)
        return np.asarray(self.speaking.score_samples(samples) - self.silent.score_samples(samples))

    def add_to(self, graph: Graph, acoustic: str) -> str:
        return graph(
            "Sub", *(_add_mixture(graph, acoustic, m) for m in (self.speaking, self.silent))
        )


class _RoleModel:
    def __init__(self, train: Examples, dev: Examples, rng: np.random.Generator) -> None:
        self._mixtures = []
        for size in range(len(SIZE_LIMITS) + 1):
            own = train[_sizes(train) == size]
            enough = _rarer_class(own) >= LEAST_SAMPLES_OF_A_SIZE
            self._mixtures.append(_Mixtures.fit(own if enough else train, rng))
        self._gaze = LogisticRegression(C=0.01, max_iter=500).fit(train.gaze, train.speaking)

        # Sound is fresh evidence at every step and gaze is not, so the two are weighed as they
        # will be used: averaged over time. The weighted sum is then a calibrated log-odds.
        dev = dev[np.argsort(dev.person, kind="stable")]
        averaged = uniform_filter1d(self._terms(dev), 2 * SMOOTHING_STEPS - 1, axis=0)
        self._blend = LogisticRegression().fit(averaged, dev.speaking)

    @property
    def beta(self) -> float:
        acoustic, gaze = self._blend.coef_[0]
        return float(gaze / acoustic)

    def __call__(self, examples: Examples) -> Floats:
        return np.asarray(self._blend.decision_function(self._terms(examples)))

    def _terms(self, examples: Examples) -> Floats:
        sizes, ratio = _sizes(examples), np.empty(len(examples.mics))
        for size in np.unique(sizes):
            ratio[sizes == size] = self._mixtures[size].ratio(examples.acoustic[sizes == size])
        gaze = self._gaze.decision_function(examples.gaze)
        return np.column_stack([ratio.clip(-RATIO_LIMIT, RATIO_LIMIT), gaze])

    def add_to(self, graph: Graph, acoustic: str, gaze: str, size: str) -> str:
        ratios = graph("Concat", *(each.add_to(graph, acoustic) for each in self._mixtures), axis=1)
        ratio = graph(
            "Clip", graph("GatherElements", ratios, size, axis=1), -RATIO_LIMIT, RATIO_LIMIT
        )
        odds = graph("Gemm", gaze, self._gaze.coef_.T, self._gaze.intercept_)
        terms = graph("Concat", ratio, odds, axis=1)
        return graph("Gemm", terms, self._blend.coef_.T, self._blend.intercept_)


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


class Model3:
    def __init__(self, train: Examples, dev: Examples, rng: np.random.Generator) -> None:
        """The mixtures and the gaze model learn from `train`; beta and the offset from `dev`."""
        self._widths = train.acoustic.shape[1], train.gaze.shape[1]
        self._roles = []
        for index, role in enumerate(ROLES):
            own = [examples[examples.role[:, 0] == index] for examples in (train, dev)]
            if min(map(_rarer_class, own)) < LEAST_SAMPLES:
                raise InputError(
                    f"the training and the development recordings must each show the {role} "
                    f"speaking, and silent, for {LEAST_SAMPLES * STEP_SECONDS:g} s; add recordings"
                )
            self._roles.append(_RoleModel(own[0], own[1], rng))

    @property
    def betas(self) -> dict[str, float]:
        return {role: model.beta for role, model in zip(ROLES, self._roles, strict=True)}

    def __call__(self, examples: Examples) -> Floats:
        """Log-odds of speaking (n, 1)."""
        odds = [model(examples) for model in self._roles]
        return np.take_along_axis(np.column_stack(odds), examples.role, axis=1)

    def export(self) -> bytes:
        graph = Graph("model3")
        acoustic = graph.input("acoustic", self._widths[0])
        gaze = graph.input("gaze", self._widths[1])
        role, mics = (graph.input(name, 1, integers=True) for name in ("role", "mics"))
        exceeded = graph("Cast", graph("Greater", mics, SIZE_LIMITS), to=INTEGERS)
        size = graph("ReduceSum", exceeded, [1])
        odds = graph(
            "Concat", *(m.add_to(graph, acoustic, gaze, size) for m in self._roles), axis=1
        )
        return graph.finish(graph("GatherElements", odds, role, axis=1), "log_odds", [1])
