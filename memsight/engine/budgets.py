"""Every budget of the engine, with its unit and its reason.

*Work* is counted by the methods themselves, in units of about a nanosecond, so that a run can be repeated.
"""

from typing import Final

# A session.
SESSION_TERMS: Final = 300_000  # terms, or what takes as much memory; past it, all is dropped
READER_TERMS: Final = 120_000  # the same where queries are only read, verified or printed

# Kept paths.
DEFINING_ITES: Final = 8  # levels of `ite` above the equalities of one definition; each may double the work
LINKS_PER_TERM: Final = 48  # inputs; a term with more stands for them, so memory stays linear
CONFLICTS_TRIED: Final = 32  # per conjunct, newest first; older ones seldom fit the path in hand
LONG_PATH: Final = 200  # assertions; on a longer path, mending the last model beats solving a whole part
MANY_INPUTS: Final = 64  # in a part; with fewer, any change reaches most of it
MENDING_ROUNDS: Final = 6  # a change that has spread so often is not local

# The scheduler.
FIRST_TURN_WORK: Final = 20_000  # work for each search, which settles most parts; it doubles each round
FIRST_TURN_WORK_PER_GATE: Final = 40  # work; a turn must pay for a few passes over the gates
LAST_WINNERS_WORK: Final = 200_000  # work added to its first turn, as it mostly wins again
SWEEPS_SHARE: Final = 4  # times the others' budget: it cannot go on later, but soon sees if it is too little
# Work before a solver starts. It is halved when one wins, and doubled when the searches win late.
LEAST_PATIENCE: Final = 300_000  # a fraction of the cheapest call of a solver
MOST_PATIENCE: Final = 10_000_000  # about what it takes to start one
PATIENCE_PER_GATE: Final = 1_000  # added to that; a solver takes longer just to build a gate
MOST_WORK: Final = 1_500_000_000  # work beside a solver; after it, the core is for a second solver
SOLVER_ALONE_SECONDS: Final = 0.01  # a solver that is this quick needs no rival, and the run stays repeatable

# The kernel, which reads these by name.
PIVOT_VALUES: Final = 1024  # a term with no more has the exact set of them, and its functions become tables
PROPAGATION_ROUNDS: Final = 8  # bounds can creep by one a round, as under x < y and y < x
SCANNED_CELLS: Final = 1024  # of a table, each time that its index is narrowed
FIRST_FAILURES: Final = 8  # before `branch` first starts again with what it has learnt; it doubles
MOVE_GATES: Final = 200  # that one move of `repair` passes on its way down
MOVES_TO_RESTART: Final = 40  # moves of `repair` with no progress, after which it has strayed
SWEPT_VALUES: Final = 1 << 16  # of one input of `sweep`
SWEPT_READS: Final = 8  # that `sweep` takes as inputs; they make it inexact
SEARCH_BYTES: Final = 64 << 20  # of one search's tuples or saved states

# `linear` and `free`.
ELIMINATION_STEPS: Final = 2_000_000  # about a tenth of a second
SOLUTIONS_TRIED: Final = 4  # of a linear system, against the other conjuncts
FREE_DEPTH: Final = 48  # levels; deeper terms are searched only if they hold what solvers find hard

# Comparisons of whole arrays.
COMPARED_CELLS: Final = 500  # comparisons times indices; reducing more takes longer than solvers mostly need
UNREDUCED_SECONDS: Final = 2.0  # that solvers then get before the reduction is made after all

# A race of solvers.
HEAD_START_SECONDS: Final = 0.15  # for the favourite, since starting others costs about as much
LONGEST_HEAD_START_SECONDS: Final = 0.6  # it doubles whenever the others were started for nothing
SECONDS_PER_TERM: Final = 2e-5  # added to a head start, to build the terms
FIRST_TURN_SECONDS: Final = 0.15  # for each challenger; each round of turns is twice as long as the last
LONGEST_TURN_SECONDS: Final = 5.0
SECOND_FORM_SECONDS: Final = 3.0  # before a solver that has the query as read gets the rewritten one too
TENURE: Final = 20  # times a race's time, for which its winner goes first; learning again costs a twentieth
SOLVER_MEGABYTES: Final = 600  # a solver that holds more waits, as long as another holds less
SOLVER_MEGABYTES_PER_SECOND: Final = 15  # added to that, since a long query may need much
CHALLENGERS_SHARE: Final = 0.3  # of that memory; while challengers hold more together, no other one starts
