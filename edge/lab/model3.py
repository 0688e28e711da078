"""Model 3 of the gaze paper: log p(a|v) + beta log p(v|g), fitted for each role (Eq. 8 and 9)."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture

from edge.errors import InputError
from edge.events import ROLES
from edge.lab.graphs import Graph
from edge.units import STEP_SECONDS, Bools, Floats, Ints

COMPONENTS = 8
MIXTURE_SAMPLES = 40_000
LEAST_SAMPLES = 100
# Far from its training data a ratio of Gaussians is huge and means nothing.
RATIO_LIMIT = 8.0


@dataclass(frozen=True)
class Examples:
    """A row for each person at each step."""

    acoustic: Floats
    gaze: Floats
    role: Ints  # (n, 1)
    speaking: Bools

    def __getitem__(self, rows: Bools | Ints) -> "Examples":
        return Examples(*(column[rows] for column in vars(self).values()))

    @classmethod
    def join(cls, parts: list["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True)
class _RoleModel:
    silent: GaussianMixture
    speaking: GaussianMixture
    gaze: LogisticRegression
    # Weights for the two terms and an offset, which make their sum a calibrated log-odds.
    blend: LogisticRegression

    @classmethod
    def fit(cls, train: Examples, dev: Examples, rng: np.random.Generator) -> "_RoleModel":
        silent, speaking = (
            GaussianMixture(COMPONENTS, reg_covar=1e-6, random_state=int(rng.integers(2**31))).fit(
                rng.permutation(train.acoustic[rows])[:MIXTURE_SAMPLES].astype(float)
            )
            for rows in (~train.speaking, train.speaking)
        )
        gaze = LogisticRegression(C=0.01, max_iter=500).fit(train.gaze, train.speaking)
        model = cls(silent, speaking, gaze, LogisticRegression())
        model.blend.fit(model.terms(dev), dev.speaking)
        return model

    def terms(self, examples: Examples) -> Floats:
        acoustic = examples.acoustic.astype(float)
        ratio = self.speaking.score_samples(acoustic) - self.silent.score_samples(acoustic)
        gaze = self.gaze.decision_function(examples.gaze)
        return np.column_stack([ratio.clip(-RATIO_LIMIT, RATIO_LIMIT), gaze])

    def add_to(self, graph: Graph, acoustic: str, gaze: str) -> str:
        likelihoods = (_add_mixture(graph, acoustic, each) for each in (self.speaking, self.silent))
        ratio = graph("Clip", graph("Sub", *likelihoods), -RATIO_LIMIT, RATIO_LIMIT)
        odds = graph("Gemm", gaze, self.gaze.coef_.T, self.gaze.intercept_)
        terms = graph("Concat", ratio, odds, axis=1)
        return graph("Gemm", terms, self.blend.coef_.T, self.blend.intercept_)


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
            least = min(min(part.speaking.sum(), (~part.speaking).sum()) for part in own)
            if least < LEAST_SAMPLES:
                raise InputError(
                    f"training and development recordings each need {LEAST_SAMPLES * STEP_SECONDS:g}"
                    f" s of the {role} speaking and as much silent, in view; add recordings"
                )
            self._roles.append(_RoleModel.fit(own[0], own[1], rng))

    @property
    def betas(self) -> dict[str, float]:
        weights = (model.blend.coef_[0] for model in self._roles)
        return {role: float(g / a) for role, (a, g) in zip(ROLES, weights, strict=True)}

    def __call__(self, examples: Examples) -> Floats:
        """Log-odds of speaking (n, 1)."""
        odds = [model.blend.decision_function(model.terms(examples)) for model in self._roles]
        return np.take_along_axis(np.column_stack(odds), examples.role, axis=1)

    def export(self) -> bytes:
        graph = Graph("model3")
        acoustic, gaze = (
            graph.input("acoustic", self._widths[0]),
            graph.input("gaze", self._widths[1]),
        )
        odds = graph("Concat", *(m.add_to(graph, acoustic, gaze) for m in self._roles), axis=1)
        own = graph("GatherElements", odds, graph.input("role", 1, integers=True), axis=1)
        return graph.finish(own, "log_odds", [1])
