from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest


@pytest.fixture
def folder() -> Iterator[Path]:
    """Unlike tmp_path it goes when its test ends, since one test writes hundreds of megabytes."""
    with TemporaryDirectory() as name:
        yield Path(name)
