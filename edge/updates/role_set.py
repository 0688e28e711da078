"""A role set: roles.json and an ONNX file for each prior. docs/roles.md gives the format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from edge.errors import InputError
from edge.methods import Prior
from edge.turns.casting import cast
from edge.turns.prior import RolePrior, Weights
from edge.turns.speech import Speech, lone_speakers
from edge.updates.stored import ModelFile, load_graph, read_manifest, shipped

MANIFEST_NAME = "roles.json"
MAX_ROLES = 16


class RoleManifest(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: Literal[1] = 1
    roles: tuple[str, ...] = Field(min_length=1, max_length=MAX_ROLES)
    single: tuple[str, ...]  # the roles that only one person has at a time
    weights: dict[Prior, Weights]
    training: dict[str, Any]
    files: dict[str, ModelFile]


@dataclass(frozen=True)
class RoleSet:
    name: str
    roles: tuple[str, ...]
    single: tuple[str, ...]
    weights: dict[Prior, Weights]
    priors: dict[Prior, RolePrior]

    def choose(self, prior: Prior | None) -> Prior:
        """The one that was asked for, or else the highest order that there is."""
        if prior and prior not in self.priors:
            raise InputError(f"the roles {self.name} have no {prior}; use {', '.join(self.priors)}")
        return prior or max(self.priors, key=[*Prior].index)

    def index(self, role: str) -> int:
        if role.casefold() not in (folded := [each.casefold() for each in self.roles]):
            raise InputError(
                f"{role} is not one of the roles {self.name} ({', '.join(self.roles)}); "
                "choose other --roles, or give the right ones in a role list"
            )
        return folded.index(role.casefold())

    def complete(
        self, speech: Sequence[Speech], given: Mapping[str, str | None]
    ) -> dict[str, str | None]:
        """Each person's role: the `given` one (Case 1 of the paper), or else by Eq. 8 (Case 2)."""
        people = [*given]
        turns = [people.index(name) for name in lone_speakers(speech)]
        fixed = [self.index(role) if role else None for role in given.values()]
        bigram = self.priors[Prior.BIGRAM].log_chances[-1, :, :, 0]
        found = cast(turns, fixed, bigram, np.isin(self.roles, self.single))
        return {person: self.roles[role] for person, role in zip(people, found, strict=True)}


def load_role_set(name: str) -> RoleSet:
    """One that is shipped, or a folder."""
    known = {folder.name: folder for folder in sorted(shipped("roles").iterdir())}
    folder = known.get(name.lower(), Path(name))
    if not folder.is_dir():
        raise InputError(
            f"there are no roles {name}; give {', '.join(known)}, or a folder from train-roles"
        )
    manifest = read_manifest(folder / MANIFEST_NAME, RoleManifest)
    priors = {Prior.NONE: RolePrior.even()}
    for prior in [each for each in Prior if each in {*manifest.weights, Prior.BIGRAM} - {*priors}]:
        file, count = f"{prior}.onnx", 1 if prior is Prior.ROLE_FREE else len(manifest.roles)
        priors[prior] = RolePrior(load_graph(folder / file, manifest.files.get(file)), count)
    if priors.keys() - manifest.weights.keys():
        raise InputError(f"{folder / MANIFEST_NAME} lacks some weights; train it again")
    return RoleSet(name, manifest.roles, manifest.single, manifest.weights, priors)
