"""What the operator's repository and the boxes agree on. docs/updates.md gives the layout."""

from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

METADATA_FOLDER, TARGETS_FOLDER = "metadata", "targets"
FOR_ALL, STAGED = "all.bundle", "staged.bundle"
WARNING_DAYS = 30


class Release(BaseModel):
    """The `custom` field of a target."""

    version: int
    published: datetime
    boards: list[str] = []  # those that a staged release is for


# The reason for a rollback that is no fault.
ASKED_FOR = "the operator asked for it"


def expiry_warning(expires: datetime | str | None) -> str | None:
    moment = datetime.fromisoformat(expires) if isinstance(expires, str) else expires
    if moment is None or (left := moment - datetime.now(UTC)) > timedelta(days=WARNING_DAYS):
        return None
    verb = "expires" if left > timedelta() else "expired"
    return f"the repository's metadata {verb} on {moment:%Y-%m-%d}; run posterboard fleet renew"
