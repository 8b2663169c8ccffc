"""Chooses each job's search and seeds, and says when a job has stopped gaining."""

from __future__ import annotations

import random
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto

from bench.compare.configurations import option_name
from bench.hunt import ktest
from bench.hunt.folder import Folder
from bench.hunt.program import Program
from bench.hunt.samples import Samples

_BATCHED = ("--use-batching-search", "--batch-instructions=10000", "--batch-time=0s")
_REPLAY = ("--only-replay-seeds", "--only-seed")
# Jobs take these in turn. No search suits every program.
SEARCHES = {
    "default": (),
    "depth": (*_BATCHED, "--search=nurs:depth", "--search=random-path"),
    "rare code": (*_BATCHED, "--search=nurs:cpicnt", "--search=random-path"),
    "new code": (*_BATCHED, "--search=nurs:covnew"),
    "any state": (*_BATCHED, "--search=random-state"),
    "near new": (*_BATCHED, "--search=nurs:md2u", "--search=random-path"),
}
USERS_SEARCH = "your search"

PATIENCE = 3.0  # seconds without a gain after which a job is replaced, at the least
TURN = 15.0  # seconds after its seeding at which even a gaining job makes way for new samples
SEEDING_PATIENCE = 60.0  # the same, while it follows samples
QUERY_SECONDS = 2.0  # for one query, at first
FIRST_SAMPLES, MOST_SAMPLES = 64, 4096  # for one job
QUICK_SEEDING = 3.0  # seconds; a job that is quicker could have taken more samples
FEW_TESTS, MOST_TESTS = 8, 256  # that a job starts from
TEST_SEEDING = 5  # seconds for following those


class Purpose(Enum):
    EXPLORE = auto()
    FOLLOW = auto()  # samples, and then explore
    MEASURE = auto()  # the program's symbolic objects, which samples must fit
    RECHECK = auto()  # the bugs of an earlier build


@dataclass
class Plan:
    purpose: Purpose
    search: str
    options: list[str]
    seeds: list[ktest.Test]
    samples: list[str] = field(default_factory=list)  # the digests of those among the seeds


class Strategy:
    def __init__(self, program: Program, folder: Folder, samples: Samples, megabytes: int, jobs: int) -> None:
        self._program, self._folder, self._samples, self._jobs = program, folder, samples, jobs
        self._megabytes = megabytes  # for each KLEE
        self.template: ktest.Test | None = None  # a test with the objects that samples are to fill
        self.barren = 0  # jobs in a row that gained nothing
        # The next search, for jobs with samples and without. The first with samples gets KLEE's default.
        self._turns = {True: 0, False: int(samples.folder is not None)}
        self._batch = FIRST_SAMPLES
        self._slow_seeds: list[ktest.Test] = []  # of the last job whose samples took longer than TEST_SEEDING
        self._uses: Counter[str] = Counter()  # of tests as seeds
        self._random = random.Random(len(folder.state.jobs))
        self._to_replay = list(folder.tests.values()) if folder.is_rebuilt else []

    def recheck(self) -> Plan:
        return Plan(
            Purpose.RECHECK, "replay", self._options(*_REPLAY), self._folder.unchecked_tests() or [()]
        )

    def measure(self) -> Plan:
        """KLEE extends an empty seed with zeros, and its test lists the objects on that path."""
        return Plan(Purpose.MEASURE, "replay", self._options(*_REPLAY, query_seconds=0.2), [()])

    def has_samples(self) -> bool:
        return bool(self._to_replay or (self._samples.waiting and self.template is not None))

    def explore(self) -> Plan:
        number = len(self._folder.state.jobs)
        turn = self._turns[self.has_samples()]
        self._turns[self.has_samples()] += 1
        name = list(SEARCHES)[turn % len(SEARCHES)]
        if self._program.gives("search", "use-merge"):
            name = USERS_SEARCH
        ours = [*SEARCHES.get(name, ()), f"--rng-initial-seed={5489 + number}", "--always-output-seeds=false"]
        if self._to_replay:
            seeds, self._to_replay = self._to_replay, []
            return Plan(Purpose.FOLLOW, name, self._options(*ours), self._program.seeds + seeds)
        if self.has_samples():
            taken = self._samples.take(self._batch, self.template or (), self._program.has_posix)
            seeds = [*self._program.seeds, *taken.values(), *self._tests(FEW_TESTS)]
            return Plan(Purpose.FOLLOW, name, self._options(*ours), seeds, list(taken))
        # A job that starts from tests never gets that far, and one search may miss what lies there.
        if self._slow_seeds and turn % 2 == 0:
            return Plan(Purpose.FOLLOW, name, self._options(*ours), self._slow_seeds)
        if tests := self._tests(FEW_TESTS if self._random.random() < 0.5 and turn else MOST_TESTS):
            ours.append(f"--seed-time={TEST_SEEDING}s")
        return Plan(Purpose.EXPLORE, name, self._options(*ours), self._program.seeds + tests)

    def _tests(self, most: int) -> list[ktest.Test]:
        """Those that covered a new line. The least used go first, and of those the newest."""
        folder = self._folder
        names = [name for name in reversed(folder.tests) if name not in folder.state.spare]
        chosen = sorted(names, key=lambda name: self._uses[name])[:most]
        self._uses.update(chosen)
        return [folder.tests[name] for name in chosen]

    def _options(self, *particular: str, query_seconds: float = QUERY_SECONDS) -> list[str]:
        """The user's, and each of ours that the user has not given."""
        program = self._program
        # Writing the statistics takes longer for a larger program.
        interval = 1 + sum(map(len, program.files.values())) // 1_500_000
        ours = [
            *particular,
            "--only-output-states-covering-new",
            "--write-cov",
            "--allow-seed-extension",
            "--allow-seed-truncation",
            "--timer-interval=250ms",
            f"--istats-write-interval={interval}s",
            f"--max-memory={self._megabytes}",
        ]
        if not program.gives("timeout", "max-solver-time", "server"):
            seconds = query_seconds * self._stretch()
            ours.append(
                f"--max-solver-time={seconds * 1000:.0f}ms"
                if program.is_stock
                else f"--timeout={seconds:.1f}"
            )
        return [*program.options, *(word for word in ours if not program.gives(option_name(word)))]

    def _stretch(self) -> float:
        """What is left to find takes longer, so each round of barren jobs gives the next ones more time."""
        return 1 + self.barren / self._jobs

    def patience(self, gaining: float) -> float:
        """For a job that has gained during its first `gaining` seconds."""
        if len(self._samples.waiting) >= self._batch:  # A fuzzer's trickle is no reason to hurry.
            return PATIENCE / 2
        return max(PATIENCE * self._stretch(), gaining / 2)

    def note_seeding(self, plan: Plan, seconds: float) -> None:
        samples = len(plan.samples)
        if not samples:
            return
        if seconds > TEST_SEEDING:
            self._slow_seeds = plan.seeds
        if seconds < QUICK_SEEDING and samples == self._batch:
            self._batch = min(4 * self._batch, MOST_SAMPLES)
        elif seconds > 4 * QUICK_SEEDING:
            self._batch = max(samples // 2, 1)

    def note_test(self, test: ktest.Test, is_measure: bool) -> None:
        """A path may make more objects than the template has, and then has room for more of a sample."""
        template = self.template
        if template is None:
            self.template = test if is_measure else None
        elif len(test) > len(template) and _shape(test[: len(template)]) == _shape(template):
            self.template = template + test[len(template) :]
            self._samples.retry_cut()


def _shape(test: ktest.Test) -> list[tuple[str, int]]:
    return [(name, len(content)) for name, content in test]
