"""The twin of examples/siamese.cpp must learn as that does; tests/guide holds the C++ to it."""

import re

import pytest

import siamese


def test_the_twin_learns(
    monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.setattr("sys.argv", ["siamese.py"])
    siamese.main()
    assert float(re.findall(r"accuracy (\S+)", capsys.readouterr().out)[0]) > 0.85
