"""The names that commands offer. This imports nothing heavy, so that --help is quick."""

from enum import StrEnum


class Method(StrEnum):
    FUSION = "fusion"
    VOICE = "voice"
    MUSIC = "music"
    MUSIC_LOCATION = "music-location"
    ACOUSTIC_LR = "acoustic-lr"
    MODEL1 = "model1"
    MODEL2 = "model2"
    MODEL3 = "model3"
    IB = "ib"

    @property
    def needs_array(self) -> bool:
        return self not in (Method.VOICE, Method.IB)

    @property
    def bundle(self) -> "Method":
        """The gaze paper's two baselines differ only in whether they use a camera."""
        return Method.MUSIC_LOCATION if self is Method.MUSIC else self


GAZE_PAPER = (
    *(Method.MUSIC, Method.MUSIC_LOCATION, Method.ACOUSTIC_LR),
    *(Method.MODEL1, Method.MODEL2, Method.MODEL3),
)


class Prior(StrEnum):
    NONE = "none"
    # The control: a trigram that knows no roles, only whether the floor tends to go back.
    ROLE_FREE = "role-free"
    UNIGRAM = "unigram"
    BIGRAM = "bigram"
    TRIGRAM = "trigram"


class Paper(StrEnum):
    GAZE = "gaze"
    ROLES = "roles"


class Kind(StrEnum):
    """Of rendered scene."""

    CAMERA = "camera"
    NARROW = "narrow"  # the camera misses the presenter
    BLIND = "blind"  # there is no camera
    TABLE = "table"  # nor is the array placed, and people are all round it
    EMPTY = "empty"  # nobody at this board speaks
