"""Who presents: inferred from who talks and who stands beside the poster, unless it is given."""

from collections.abc import Callable, Iterable, Mapping

from edge.events import Role
from edge.turns.speech import Speech, by_talk

# The presenter stands 55 to 75 degrees off the poster's axis, and visitors mostly within 45.
BESIDE_DEGREES = (38.0, 55.0)
# Standing beside the poster is worth this much talk, and doubles what one says.
HEAD_START_SECONDS = 3.0
LEAST_CLAIM_SECONDS = 2.0
# A challenger needs this many times the presenter's claim.
INCUMBENCY = 1.25
PRESENT_HALF_LIFE_SECONDS = 180.0
ABSENT_HALF_LIFE_SECONDS = 20.0
# When a visitor leaves, the presenter's talk so far is banked, up to this much. It fades slowly, so
# that they keep the role through a lull and a talkative next group.
MOST_TENURE_SECONDS, TENURE_HALF_LIFE_SECONDS = 120.0, 1800.0


def besideness(azimuth: float) -> float:
    """One where presenters stand, zero where visitors do."""
    off_axis = abs((azimuth + 90) % 360 - 180)
    low, high = BESIDE_DEGREES
    return min(max((off_axis - low) / (high - low), 0.0), 1.0)


def poster_roles(speech: Iterable[Speech]) -> dict[str, str]:
    """For a reference that gives no roles: whoever talks most presents."""
    return {name: "audience" if n else "presenter" for n, name in enumerate(by_talk(speech))}


class Roles:
    def __init__(self, named: Callable[[str], bool] = lambda person: False) -> None:
        """Whoever is `named` presents, from when they first appear."""
        self.presenter: str | None = None
        self.met_named = False
        self._named = named
        self._talk: dict[str, float] = {}
        self._beside: dict[str, float] = {}
        self._present: set[str] = set()
        self._veteran: str | None = None
        self._tenure = 0.0

    def of(self, person: str) -> Role:
        return "presenter" if person == self.presenter else "audience"

    def credit(self, speakers: Iterable[str], seconds: float) -> None:
        for person in speakers:
            self._talk[person] = self._talk.get(person, 0.0) + seconds
            if self._veteran not in self._present:
                self._tenure = max(self._tenure - seconds, 0.0)

    def rename(self, old: str, new: str) -> None:
        self._talk[new] = self._talk.get(new, 0.0) + self._talk.pop(old, 0.0)
        if self.presenter == old:
            self.presenter = new
        if self._veteran == old:
            self._veteran = new

    def update(self, beside: Mapping[str, float], seconds: float) -> None:
        """Let `seconds` pass, with the `besideness` of everyone who is present."""
        self._earn_tenure(beside, seconds)
        for person in [*beside, *(self._talk.keys() - beside.keys())]:
            present = person in beside
            half_life = PRESENT_HALF_LIFE_SECONDS if present else ABSENT_HALF_LIFE_SECONDS
            self._talk[person] = self._talk.get(person, 0.0) * 0.5 ** (seconds / half_life)
            if not present and self._talk[person] < 0.1 and person != self._veteran:
                del self._talk[person]
        fading = 0.5 ** (seconds / ABSENT_HALF_LIFE_SECONDS)
        self._beside = {p: beside.get(p, fading * self._beside.get(p, 0.0)) for p in self._talk}
        self.presenter = self.choose(self._talk, self._beside)

    def choose(self, talk: Mapping[str, float], beside: Mapping[str, float]) -> str | None:
        """The presenter, given seconds of talk. There is none until someone has a fair claim."""
        if named := [person for person in talk if self._named(person)]:
            self.met_named = True
            return max(named, key=talk.__getitem__)
        claims = {
            person: (seconds + HEAD_START_SECONDS * beside[person])
            * (1 + beside[person])
            * (INCUMBENCY if person == self.presenter else 1)
            for person, seconds in talk.items()
        }
        if self._veteran in claims:
            claims[self._veteran] += self._tenure
        best = max(claims, key=claims.__getitem__, default=None)
        return best if best is not None and claims[best] >= LEAST_CLAIM_SECONDS else None

    def _earn_tenure(self, beside: Mapping[str, float], seconds: float) -> None:
        gone, self._present = self._present - beside.keys(), {*beside}
        self._tenure *= 0.5 ** (seconds / TENURE_HALF_LIFE_SECONDS)
        # Whoever talks beside the poster while the veteran is away has taken over from them.
        successors = (p for p in beside if beside[p] > 0.5 and self._talk.get(p, 0) >= 1)
        if self._veteran not in beside and any(successors):
            self._veteran, self._tenure = None, 0.0
        if gone and self.presenter and self.presenter in beside:
            banked = self._tenure * (self.presenter == self._veteran)
            earned = min(self._talk.get(self.presenter, 0), MOST_TENURE_SECONDS)
            self._veteran, self._tenure = self.presenter, max(banked, earned)
