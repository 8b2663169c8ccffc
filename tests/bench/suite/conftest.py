import pytest
from harness import ROOT


@pytest.fixture(autouse=True)
def in_a_checkout(tmp_path, monkeypatch):
    """`python -m bench` runs in a checkout, so each test's folder is made to look like one."""
    (tmp_path / "bench").symlink_to(ROOT / "bench")
    monkeypatch.chdir(tmp_path)
