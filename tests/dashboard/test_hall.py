import time

import pytest

from edge.dashboard.hall import Board
from edge.mqtt.messages import ModelState, Outcome
from edge.updates.releases import ASKED_FOR


@pytest.mark.parametrize(
    ("result", "error", "troubles"),
    [
        ("installed", None, []),
        ("rolled_back", ASKED_FOR, []),
        ("rolled_back", "it gives NaN", ["the model update is rolled back: it gives NaN"]),
        ("refused", "it is too large", ["the model update is refused: it is too large"]),
    ],
)
def test_only_an_update_that_went_wrong_needs_help(result, error, troubles):
    last = Outcome.model_construct(result=result, error=error)
    board = Board("a", heard=time.monotonic(), model=ModelState.model_construct(last_update=last))
    assert board.troubles() == troubles
