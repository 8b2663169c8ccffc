"""`python -m bench hunt`, on the real KLEE."""

import pytest
from bitcode import compiled

from bench.suite.hunt import command
from memsight import UsageError

DRIVER = """int main(void) {
  unsigned char in[2], table[200] = {0};
  klee_make_symbolic(in, sizeof in, "in");
  return in[0] == 7 && in[1] <= 200 ? table[in[1]] : 0;
}
"""


def test_a_bug_is_timed_and_replayed_under_asan(tmp_path, capsys):
    compiled(tmp_path, "driver", DRIVER)
    try:
        command.main(["bugs", str(tmp_path), "driver", "--rival=hunt", f"--out={tmp_path / 'out'}"])
    except UsageError as error:
        if "-fsanitize" not in str(error):
            raise
        pytest.skip("this clang has no libFuzzer or ASan")
    assert "in main; ASan: stack-buffer-overflow" in capsys.readouterr().out
