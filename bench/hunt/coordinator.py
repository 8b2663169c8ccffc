"""Keeps the jobs running, and files what they send."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from time import monotonic, sleep
from typing import NamedTuple

from bench.campaign.executors import Executor, Stream
from bench.hunt import job, ktest
from bench.hunt.folder import Folder, JobRecord, Key, key, merged
from bench.hunt.job import Ending, Found, Job, Update
from bench.hunt.program import Program
from bench.hunt.samples import Samples
from bench.hunt.strategy import SEEDING_PATIENCE, TURN, Plan, Purpose, Strategy
from memsight.explain import findings
from memsight.explain.findings import Bug

TICK = 0.05  # seconds
SAVE_INTERVAL = 2.0  # seconds
MEASURING = 3.0  # seconds after which the objects that a program has made are taken to be all
# Tests that cover no new line. They may take a new side of a branch, which KLEE's files do not tell.
MOST_SPARE = 2000
MOST_FAILURES = 3  # jobs in a row that could not explore
LEAST_RESIDENT = 500  # megabytes that any job may hold, since KLEE and a solver need much of that to load
KLEES_SHARE = 0.75  # of a job's memory; the rest is for its solver, and for what KLEE does not count
JOBS_FAIL = "the jobs fail"  # as a reason to end
_WORTH_RETRYING = {"timeout", "pinned", "memory", "seed"}  # losses that another job may not have


class Settings(NamedTuple):
    seconds: float
    jobs: int
    megabytes: int  # for all jobs together, or 0 for no limit
    exit_on_bug: bool
    baseline: set[Key]
    is_local: bool


@dataclass
class _Running:
    plan: Plan
    stream: Stream[Update]
    record: JobRecord
    loaded_at: float | None = None  # when KLEE began to run the program
    seeded_at: float | None = None
    gained_at: float = 0.0
    covered: int = 0
    losses: set[str] = field(default_factory=set)  # their kinds
    stopped_for: str = ""

    def stop(self, reason: str) -> None:
        if not self.stopped_for:
            self.stopped_for = reason
            self.stream.stop()


class Hunt:
    def __init__(
        self,
        program: Program,
        settings: Settings,
        folder: Folder,
        samples: Samples,
        executor: Executor,
        say: Callable[[str], None],
    ) -> None:
        self._program, self._settings, self._executor, self._say = program, settings, executor, say
        self._folder, self._state, self._samples = folder, folder.state, samples
        self._share = settings.megabytes / settings.jobs
        self._strategy = Strategy(program, folder, samples, int(self._share * KLEES_SHARE), settings.jobs)
        self._running: list[_Running] = []
        self._has_rechecked = not self._state.unchecked
        self._is_exhausted = False  # Only a new sample can lead anywhere new.
        self._failures = 0
        self.has_explored = False
        self.fault = ""  # of the newest job that failed
        self.end_reason = ""  # Once it is set, the hunt ends. A signal handler may set it.

    def run(self, start: float, show: Callable[[float], None]) -> None:
        """`start` is when the time of --seconds began. `show` gets the seconds since, at each tick."""
        earlier, saved_at = self._state.seconds, start
        try:
            while self._running or not self.end_reason:
                self._state.seconds = round(earlier + monotonic() - start, 2)
                if monotonic() - start >= self._settings.seconds:
                    self.end_reason = self.end_reason or "time is up"
                self._step()
                if monotonic() - saved_at >= SAVE_INTERVAL:
                    self._folder.save()
                    saved_at = monotonic()
                show(monotonic() - start)
                sleep(TICK)
        finally:  # After an error too, no job may outlive us.
            for running in self._running:
                running.stop("error")
            for running in self._running:
                running.stream.wait()
            self._folder.clear_scratch()

    def _step(self) -> None:
        for running in list(self._running):
            for update in running.stream.take():
                self._file(running, update)
        self._samples.look()
        for running in self._running:
            if reason := self.end_reason or self._reason_to_stop(running):
                running.stop(reason)
        while (
            not self.end_reason and len(self._running) < self._settings.jobs and (plan := self._next_plan())
        ):
            self._start(plan)
        if not self._running and not self._samples.folder:
            self.end_reason = self.end_reason or "no path is left"

    def _next_plan(self) -> Plan | None:
        strategy, purposes = self._strategy, {running.plan.purpose for running in self._running}
        if not self._has_rechecked:
            return None if purposes else strategy.recheck()
        if self._samples.waiting and strategy.template is None and Purpose.MEASURE not in purposes:
            return strategy.measure()
        return strategy.explore() if strategy.has_samples() or not self._is_exhausted else None

    def _start(self, plan: Plan) -> None:
        state = self._state
        megabytes = max(self._share, LEAST_RESIDENT) if self._share else float("inf")
        scratch = str(self._folder.scratch) if self._settings.is_local else None
        work = Job(self._program, plan.options, plan.seeds, megabytes, scratch, not state.functions)
        record = JobRecord(
            search=plan.search, seeds=len(plan.seeds), start=state.seconds, end=state.seconds,
            gained=0, progress=[], ending="killed",
        )  # fmt: skip
        state.jobs.append(record)
        self._running.append(_Running(plan, self._executor.start(partial(job.run, work)), record))

    def _reason_to_stop(self, running: _Running) -> str:
        now, purpose = self._state.seconds, running.plan.purpose
        if running.loaded_at is None:
            return ""
        if purpose is Purpose.MEASURE:
            return "measured" if now - running.loaded_at > MEASURING else ""
        if running.seeded_at is None and purpose is not Purpose.EXPLORE:
            return "stalled" if now - running.gained_at > SEEDING_PATIENCE else ""
        if self._is_exhausted and purpose is Purpose.EXPLORE:
            return "no path is left"
        has_had_turn = running.seeded_at is not None and now - running.seeded_at > TURN
        if (
            has_had_turn
            and self._strategy.has_samples()
            and not any(each.stopped_for for each in self._running)
        ):
            return "made way for samples"
        # While new jobs gain nothing, what is left may take one long search.
        is_oldest = running is self._running[0] and self._settings.jobs > 1
        if is_oldest and self._strategy.barren and not self._strategy.has_samples():
            return ""
        patience = self._strategy.patience(running.gained_at - running.loaded_at)
        if running.seeded_at is None:  # Its seeds cover nothing new, and --seed-time ends them.
            patience *= 3
        return "stalled" if now - running.gained_at > patience else ""

    def _file(self, running: _Running, update: Update) -> None:
        state, now = self._state, self._state.seconds
        running.record["end"] = now
        if update.is_running and running.loaded_at is None:
            running.loaded_at = running.gained_at = now
        if update.has_seeded and running.loaded_at is not None and running.seeded_at is None:
            running.seeded_at = running.gained_at = now
            state.followed.update(running.plan.samples)
            self._strategy.note_seeding(running.plan, now - running.loaded_at)
        state.functions = state.functions or update.functions
        self._file_coverage(running, update.covered)
        for found in update.tests:
            self._file_test(running, found)
        for bug, content in update.bugs:
            self._file_bug(running, bug, content)
        if update.losses is not None and running.plan.purpose is not Purpose.MEASURE:
            running.losses = {loss["kind"] for loss in update.losses}
            state.losses = merged([*state.losses, *update.losses])
        if update.ending:
            self._finish(running, update.ending)

    def _file_coverage(self, running: _Running, covered: set[int]) -> None:
        state = self._state
        if covered:
            running.covered += len(covered)
            running.record["progress"].append((state.seconds, running.covered))
        if gained := len(covered - state.covered):
            state.covered |= covered
            state.progress.append((state.seconds, len(state.covered)))
            running.record["gained"] += gained
            running.gained_at = state.seconds

    def _file_test(self, running: _Running, found: Found) -> None:
        self._note_objects(running, found.content)
        state = self._state
        if found.lines - state.lines:
            state.lines |= found.lines
            self._folder.add_test(found.content)
        elif len(state.spare) < MOST_SPARE and (name := self._folder.add_test(found.content)):
            state.spare.add(name)

    def _note_objects(self, running: _Running, content: bytes | None) -> None:
        with suppress(ValueError):
            self._strategy.note_test(ktest.parse(content or b""), running.plan.purpose is Purpose.MEASURE)

    def _file_bug(self, running: _Running, bug: Bug, content: bytes | None) -> None:
        self._note_objects(running, content)
        if not self._folder.add_bug(bug, content, self._state.seconds):
            return
        running.gained_at = self._state.seconds
        is_new = key(bug) not in self._settings.baseline
        self._say(f"{'bug' if is_new else 'known bug'}: {findings.describe_bug(bug)}")
        if is_new and self._settings.exit_on_bug and running.plan.purpose is not Purpose.RECHECK:
            self.end_reason = self.end_reason or "a new bug was found"

    def _finish(self, running: _Running, ending: Ending) -> None:
        self._running.remove(running)
        plan, state = running.plan, self._state
        running.record["ending"] = (
            ending.fault or running.stopped_for or ("too large" if ending.outgrew else "finished")
        )
        if plan.purpose is Purpose.FOLLOW and running.seeded_at is None and running.stopped_for == "stalled":
            state.losses = merged([*state.losses, findings.loss("seed", "", 0, 1)])
        if ending.outgrew:
            state.losses = merged([*state.losses, findings.loss("memory", "", 0, 1)])
        if plan.purpose is Purpose.MEASURE and self._strategy.template is None:
            self._strategy.template = next(iter(self._folder.tests.values()), ())
        if plan.purpose is Purpose.RECHECK:
            self._finish_recheck(running, ending)
        self.has_explored |= ending.explored
        if plan.purpose in (Purpose.EXPLORE, Purpose.FOLLOW):
            self._strategy.barren = 0 if running.record["gained"] else self._strategy.barren + 1
            # A seed decides which value KLEE fixes, so any loss of a seeded job may be the seed's doing.
            retry = (
                running.losses
                if plan.seeds and not self._strategy.barren
                else running.losses & _WORTH_RETRYING
            )
            self._is_exhausted |= ending.exhausted and not retry
        self._note_failure(running, ending)

    def _finish_recheck(self, running: _Running, ending: Ending) -> None:
        self._has_rechecked = True
        if running.seeded_at is None or ending.fault or running.losses - {"size", "float", "pinned"}:
            self._say(
                "the tests of earlier bugs could not be followed to their end, so none is marked as fixed"
            )
        else:
            for bug in self._folder.mark_fixed():
                self._say(f"fixed: {findings.describe_bug(bug)}")
        confirmed = [bug for bug in self._state.bugs if bug["test"] not in self._state.unchecked]
        if self._settings.exit_on_bug and {key(bug) for bug in confirmed} - self._settings.baseline:
            self.end_reason = self.end_reason or "a new bug was found"

    def _note_failure(self, running: _Running, ending: Ending) -> None:
        if ending.fault:
            self.fault = ending.fault
        has_failed = not ending.explored and bool(ending.fault)
        self._failures = self._failures + 1 if has_failed else 0
        if self._failures >= MOST_FAILURES or (
            ending.fault and running.loaded_at is None and not self.has_explored
        ):
            self.end_reason = self.end_reason or JOBS_FAIL
        elif ending.fault:
            self._say(f"a job failed, and is replaced: {ending.fault}")
