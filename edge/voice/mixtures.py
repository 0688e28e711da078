"""Diagonal Gaussian mixtures: the HMM's emissions in section 4 of the role paper."""

from dataclasses import dataclass

import numpy as np

from edge.units import Floats

FRAMES_FOR_A_COMPONENT = 100
MOST_FRAMES = 20_000
ROUNDS_AFTER_A_SPLIT = 3
# Features have about unit variance. No component may shrink onto a few equal frames.
LEAST_VARIANCE = 0.02
GROUP_FRAMES = 8192


@dataclass(frozen=True)
class Mixture:
    weights: Floats  # (components,)
    means: Floats  # (components, width)
    variances: Floats

    @classmethod
    def fit(cls, frames: Floats, components: int) -> "Mixture":
        """Grown by splitting, so it needs no seed. Few frames get fewer components."""
        frames = frames[:: -(-len(frames) // MOST_FRAMES)]
        mixture = cls._of(frames, np.ones((len(frames), 1), np.float32))
        while 2 * len(mixture.weights) <= min(components, len(frames) / FRAMES_FOR_A_COMPONENT):
            nudge = 0.3 * np.sqrt(mixture.variances)
            mixture = cls(
                np.tile(mixture.weights / 2, 2),
                np.vstack([mixture.means + nudge, mixture.means - nudge]),
                np.tile(mixture.variances, (2, 1)),
            )
            for _ in range(ROUNDS_AFTER_A_SPLIT):
                mixture = cls._of(frames, mixture.explain(frames)[0])
        return mixture

    @classmethod
    def _of(cls, frames: Floats, shares: Floats) -> "Mixture":
        counts = shares.sum(0)[:, None] + np.float32(1e-3)
        means = shares.T @ frames / counts
        variances = (shares.T @ frames**2 / counts - means**2).clip(min=LEAST_VARIANCE)
        return cls(counts[:, 0] / counts.sum(), means, variances)

    def explain(self, frames: Floats) -> tuple[Floats, Floats]:
        """The components' shares (frames, components), and each frame's log-density."""
        sharpness = 1 / self.variances
        fixed = np.log(self.weights) + (np.log(sharpness) - self.means**2 * sharpness).sum(1) / 2
        joint = frames @ (self.means * sharpness).T - frames**2 @ (sharpness.T / 2) + fixed
        best = joint.max(1, keepdims=True)
        # Smaller shares would be subnormal numbers, which are very slow to multiply.
        shares = np.exp((joint - best).clip(min=-30))
        total = shares.sum(1, keepdims=True)
        return shares / total, (best + np.log(total))[:, 0]

    def log_density(self, frames: Floats) -> Floats:
        groups = np.split(frames, range(GROUP_FRAMES, len(frames), GROUP_FRAMES))
        return np.concatenate([self.explain(group)[1] for group in groups])
