"""A role list: CSV of speaker and role, and optionally the meeting and its split."""

from dataclasses import dataclass
from pathlib import Path

from edge.errors import InputError
from edge.formats.table import as_name, read_table

ANY_MEETING = ""


@dataclass(frozen=True)
class RoleList:
    """Meetings and speakers are looked up in any letter case."""

    path: Path
    _roles: dict[tuple[str, str], str]
    _splits: dict[str, str]

    def role(self, meeting: str, speaker: str) -> str | None:
        own, general = ((each, speaker.casefold()) for each in (_key(meeting), ANY_MEETING))
        return self._roles.get(own) or self._roles.get(general)

    def cast(self, meeting: str, speakers: list[str]) -> dict[str, str] | None:
        """Each speaker's role, or nothing for a meeting in which nobody has one."""
        roles = {speaker: self.role(meeting, speaker) for speaker in speakers}
        known = {speaker: role for speaker, role in roles.items() if role}
        if known and (missing := [speaker for speaker in speakers if speaker not in known]):
            raise InputError(f"{self.path} gives no role to {missing[0]} in {meeting}; add a row")
        return known or None

    def require_cast(self, meeting: str, speakers: list[str]) -> dict[str, str]:
        if (roles := self.cast(meeting, speakers)) is None and speakers:
            raise InputError(f"{self.path} gives no role to anyone in {meeting}; check the names")
        return roles or {}

    def split(self, meeting: str) -> str:
        """Such as train, dev or test. With no splits in the list, every meeting is for training."""
        return self._splits.get(_key(meeting), "") if any(self._splits.values()) else "train"


def _key(text: str) -> str:
    return as_name(text).casefold()


def read_role_list(path: Path) -> RoleList:
    roles: dict[tuple[str, str], str] = {}
    splits: dict[str, str] = {}
    for row in read_table(path, ("speaker", "role"), optional=("meeting", "split")):
        meeting = row.name("meeting").casefold() if row.cells["meeting"] else ANY_MEETING
        if split := _key(row.cells["split"]):
            if meeting == ANY_MEETING:
                raise row.error("a split needs a meeting; name one")
            if splits.setdefault(meeting, split) != split:
                raise row.error(f"this meeting is already in the {splits[meeting]} split")
        if row.cells["role"]:
            key, role = (meeting, row.name("speaker").casefold()), row.name("role")
            if roles.setdefault(key, role) != role:
                raise row.error(f"{row.name('speaker')} already has the role {roles[key]}")
    if not roles:
        raise InputError(f"{path} gives nobody a role; add a row for each speaker")
    return RoleList(path, roles, splits)
