from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from support import FEATURES, write_table


@pytest.fixture
def folder() -> Iterator[Path]:
    """Unlike tmp_path it goes when its test ends, since one test writes hundreds of megabytes."""
    with TemporaryDirectory() as name:
        yield Path(name)


@pytest.fixture(scope="session")
def table(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A corpus of features, in which forgeries stray further from a writer's usual values."""
    random = np.random.default_rng(0)
    rows = [
        (f"writer{number}", label, usual + random.normal(0, spread, FEATURES))
        for number, usual in enumerate(random.normal(0, 1, (16, FEATURES)))
        for label, spread in [("genuine", 0.4), ("forged", 0.7)] * 8
    ]
    path = tmp_path_factory.mktemp("table") / "table.csv"
    write_table(path, rows)
    return path
