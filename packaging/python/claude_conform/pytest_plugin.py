"""The fixture that pytest loads from this package."""

from collections.abc import Iterator
from contextlib import ExitStack

import pytest

from ._stand_in import Play, play


@pytest.fixture
def conform_play() -> Iterator[Play]:
    """`conform_play(capture)` is the path of a stand-in that plays the capture. It is verified after the test."""
    with ExitStack() as stand_ins:
        yield lambda capture, **options: stand_ins.enter_context(play(capture, **options))
