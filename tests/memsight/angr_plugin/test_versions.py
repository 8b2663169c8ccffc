"""The plugin relies on angr's insides, so it refuses versions that it does not know."""

import pytest

from memsight.angr_plugin import use


@pytest.mark.parametrize("version", ["9.2.223", "10.0.4.post1", "10.1.0", "11.0.5"])
def test_another_angr_is_refused(tmp_path, monkeypatch, version):
    (tmp_path / f"angr-{version}.dist-info").mkdir()
    (tmp_path / f"angr-{version}.dist-info/METADATA").write_text(f"Name: angr\nVersion: {version}\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match=f"found {version}"):
        use(None)
