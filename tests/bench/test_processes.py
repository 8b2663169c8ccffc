import signal
import sys

from bench.processes import run


def test_a_cost_has_what_the_command_printed_and_used():
    script = "import sys; held = b'x' * (300 << 20); print('out'); sys.exit('an error\\nbye')"
    cost = run([sys.executable, "-S", "-c", script])
    assert (cost.output, cost.complaint(), cost.cut_off) == ("out\n", "exit status 1: an error", False)
    assert cost.megabytes >= 300 and cost.cpu_seconds > 0


def test_a_command_is_killed_at_its_cutoff_and_counts_as_that_long():
    cost = run(["sleep", "60"], cutoff=0.05)
    assert (cost.seconds, cost.cut_off, cost.status) == (0.05, True, -signal.SIGKILL)
