"""The Python side of tests/memsight/live/driver.c."""

import os
import subprocess
import threading
from typing import NamedTuple

from harness import MEMSIGHT, ROUNDS, program
from stp_formulas import FALSE, SIZE, apply, const

from memsight.live.attaching.environment import with_shim
from memsight.live.report import new_report
from memsight.live.reporting.run_record import RunRecord

SAT, UNSAT, TIMED_OUT = 0, 1, 52
PATIENCE = 60 * ROUNDS
MODES = ("unforked", "emulated", "plain")


class Result(NamedTuple):
    status: int
    really_forked: bool
    model: list


class Driver:
    def __init__(self, command, socket=None, mode="emulated", environment=None, **settings):
        """With no socket, `command` must set the shim up itself."""
        self.mode = mode
        self._arrays = {}
        variables = dict(os.environb) if environment is None else environment
        self._report, counters = new_report()
        if socket:
            settings = {
                "socket": socket,
                "report": counters,
                "patience_ms": 10_000,
                "plain_fork": int(mode == "plain"),
            } | settings
            variables = with_shim(variables, "", **settings)  # The shim is linked in, for the sanitizers.
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(
            command, env=variables, text=True, start_new_session=True, pass_fds=[counters], **pipes
        )
        os.close(counters)
        self._guard = threading.Timer(PATIENCE, self.process.kill)  # A test that fails must not hang.
        self._guard.start()

    def record(self):
        """The run record, as far as the shim's counters make it."""
        return RunRecord(self._report, 0, "stp", []).as_dict()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self._guard.cancel()
        if failure:
            self.process.kill()
            print(self.process.communicate()[1])
        elif not self.process.stderr.closed:
            assert self.end() == (0, "")

    def end(self):
        """The exit status, and standard error, where the sanitizers would speak."""
        output, errors = self.process.communicate(timeout=20)
        assert output == ""
        return self.process.returncode, errors

    def say(self, *words):
        print(*words, file=self.process.stdin, flush=True)

    def line(self, *words):
        self.say(*words)
        return self.process.stdout.readline().rstrip("\n")

    def _array(self, node, words):
        if node not in self._arrays:
            if node.op == "array":
                name, cells = node.value[0].encode(), node.value[1]
                words += ["array", len(name), *name, len(cells), *cells]
            else:
                base = self._array(node.args[0], words)
                self._push(words, *node.args[1:])
                words += ["write", base]
            self._arrays[node] = len(self._arrays)
        return self._arrays[node]

    def _push(self, words, *nodes):
        for node in nodes:
            op, args = node.op, node.args
            if op == "read":
                source = self._array(args[0], words)
                self._push(words, args[1])
                words += [op, source]
                continue
            negation = op == "sub" and args[0] == const(node.width, 0)
            self._push(words, *args[negation:])
            if op in ("and", "or", "not", "eq") and not args[0].width:
                words.append("iff" if op == "eq" else f"{op}0")
            elif op == "extract":
                words += [op, node.value + node.width - 1, node.value]
            else:
                numbers = {"const": [node.width, node.value], "sext": [node.width]}.get(op, [])
                words += ["negate" if negation else op, *numbers]

    def words(self, constraints, goal=FALSE):
        words = ["push"]
        for constraint in constraints:
            self._push(words, constraint)
            words.append("assert")
        self._push(words, goal)
        return words

    def start(self, constraints, goal=FALSE, wanted=(), seconds=0):
        words = self.words(constraints, goal)
        arrays = [self._array(node, words) for node in wanted]
        self.say(*words, "query" if self.mode == "unforked" else "forked", seconds, len(arrays), *arrays)

    def start_branch(self, constraints, seconds=1000):
        """As KLEE asks whether the last constraint can hold too. Only such a query may fail."""
        self.start(constraints[:-1], apply("not", constraints[-1]), seconds=seconds)

    def branch(self, *arguments, **keywords):
        self.start_branch(*arguments, **keywords)
        return self.result()

    def result(self):
        status, really_forked, *cells = map(int, self.process.stdout.readline().split())
        return Result(
            status, bool(really_forked), [cells[at : at + SIZE] for at in range(0, len(cells), SIZE)]
        )

    def ask(self, *arguments, **keywords):
        self.start(*arguments, **keywords)
        return self.result()


def launch(klee, *options, **keywords):
    """The driver in KLEE's place under `memsight klee`."""
    return Driver([*MEMSIGHT, "klee", "--klee", klee, *options, "program.bc"], **keywords)


def compile_c(path, text, *flags):
    command = [program("cc"), "-x", "c", "-", "-x", "none", *flags, "-o", path]
    subprocess.run(command, input=text.encode(), check=True)
    return path
