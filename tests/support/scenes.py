"""Ten seconds in which two people could lose their names."""

from collections import Counter

import numpy as np

from tests.support.pictures import Actor, Room, film, seen_heads, swaying

# For each person, where they are and what they face: (time, x, y, facing).
SCENES = {
    "crossing": [
        [(3, -0.7, 1.4, 290), (5.5, 0.7, 1.4, 290)],
        [(3, 0.8, 1.9, 250), (5.5, -0.8, 1.9, 250)],
    ],
    "turning away, with a passer-by": [
        [(2.5, -0.3, 1.5, 270), (3, -0.3, 1.5, 90), (7, -0.1, 1.6, 90), (7.5, -0.1, 1.6, 270)],
        [(0, 0.45, 1.6, 270)],
        [(3, -3, 2.3, 330), (8, 3, 2.3, 330)],
    ],
    "hidden": [
        [(0, 0, 2.2, 270)],
        [(2.5, 0.6, 1.2, 270), (3.5, 0, 1.2, 270), (7, 0, 1.2, 270), (8, -0.6, 1.2, 270)],
    ],
}


def walking(person, time, *keys, **more):
    times, *columns = zip(*keys, strict=True)
    x, y, facing = (np.interp(time, times, column) for column in columns)
    return swaying(Actor(person, (x, y, 1.6), facing, **more), time)


def names_of(heads, cast):
    """For each actor who was seen, how often under which name."""
    found = {}
    for head in heads:
        actor = min(
            cast(head.time), key=lambda a: np.linalg.norm(np.subtract(a.position, head[2:5]))
        )
        found.setdefault(actor.person, Counter())[head.person] += 1
    return found


def keeps_names(images, folder, scene, people, shirt=None, seed=0):
    """Whether the first two each have one name of their own, the same at the start and the end."""

    def cast(time):
        paths = zip(people, SCENES[scene], strict=False)
        return [walking(person, time, *keys, shirt=shirt) for person, keys in paths]

    heads = seen_heads(film(folder / "scene.mp4", Room(images, seed=seed), cast, 11))
    first, last = (
        [[*found.get(person, ())] for person in people[:2]]
        for start in (0, 8.5)
        for found in [names_of([head for head in heads if start < head.time < start + 2.5], cast)]
    )
    return first == last and sorted(first) == [["p1"], ["p2"]]
