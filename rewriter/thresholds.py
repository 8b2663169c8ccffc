"""Every size threshold and budget of the rewriter and the engine, with its unit and its reason.

None of them changes an answer, only how it is found. The random testers set them to their smallest values, so
that small queries reach the code that is meant for large ones. *Work* is counted by the searches themselves,
in units of about a nanosecond, so that a run can be repeated.
"""

from typing import Final


class Thresholds:
    # Reading.
    long_goal = 1000  # characters of KQuery; the value within a longer one may well have been read before

    # Simplifying.
    rule_depth = 24  # rules that call each other; stopping here keeps the input's depth off Python's stack
    support_bits = 61  # with no more, `Term.support` fits a machine word when it is compiled
    most_summands = 4  # reading a sum stops past this many, so a long checksum costs a few steps
    plain_sum_steps = 4  # through sums and differences alone, such as those of a loop
    most_sum_steps = 64  # enough for a product that KLEE spelt as some twenty shifts
    widest_product = 64  # bits, of one that takes a quotient's place; the kernel takes no wider value
    update_terms = 32  # of a written value, among which its cell's old value is looked for
    update_writes = 128  # at symbolic indices; each cell that is read gets a running sum of that length
    costly_lookup = 4096  # cells, past which a query's bounds are used to narrow the index

    # The memory.
    page_bits = 12  # of an address, within a page of symbolic records
    concrete_page_bits = 5  # a write copies its page, so concrete pages are small
    copied_cells_per_write = 1024  # of a table, for each constant write that is folded into it
    fewest_stated_cells = 16  # that make an array a table; fewer are ordinary constraints on an input

    # Loads. A cheap one is made while simplifying, so that ranges and searches see through it.
    eager_records = 64  # that a cheap load may see
    eager_cells = 2  # of a symbolic array; the kernel does better with the read than with a tree
    enumerated_cells = 256  # of a symbolic array; past this, its cells become implicit writes

    # Encoding.
    deepest_tree = 128  # bits of index; the tree is built by recursion
    few_writes = 4  # comparing with each is cheaper than branching on every bit
    tabulated_cells = 64  # `auto` tabulates a function of one byte whose lookups reach more cells
    nested_load_choices = 20_000  # ITE nodes; `auto` leaves a larger load to the solver
    most_read_pairs = 10_000  # past this, `auto` lets the solver's theory of arrays relate the reads

    # A session.
    session_terms = 300_000  # terms, or what takes as much memory; past it, all is dropped
    reader_terms = 120_000  # the same where queries are only read, verified or printed
    weighing_interval = 32  # queries or new terms, between two looks at a session's size

    # Kept paths.
    defining_ites = 8  # levels of `ite` above the equalities of one definition; each may double the work
    links_per_term = 48  # inputs; a term with more stands for them, so memory stays linear
    conflicts_tried = 32  # per conjunct, newest first; older ones seldom fit the current path
    long_path = 200  # assertions; on a longer path, local repair of the last model beats solving a part
    many_inputs = 64  # in a part; with fewer, any change reaches most of it
    repair_share = 4  # local repair gives up once it involves one in so many of the path's assertions
    repair_rounds = 6  # a change that has spread so often is not local

    # The scheduler.
    first_turn_work = 20_000  # for each search, which settles most parts; it doubles each round
    first_turn_work_per_gate = 40  # a turn must pay for a few passes over the gates
    last_winners_work = 200_000  # added to the first turn of the last search to win, as it mostly wins again
    sweeps_share = 4  # times the others' budget: it cannot go on later, but soon sees if that is too little
    # The work before a solver starts. It is halved when one wins, and doubled when the searches win late.
    least_patience = 300_000  # a fraction of the cheapest call of a solver
    most_patience = 10_000_000  # about what it takes to start one
    patience_gates = 400  # each so many add as much again, since they must be encoded and built for a solver
    most_work = 1_500_000_000  # beside a solver; after it, the core is for a second solver
    solver_alone_seconds = 0.01  # a solver that is this quick needs no rival, and the run stays repeatable

    # The kernel, which reads these by name.
    pivot_values = 1024  # a term with no more has the exact set of them, and its functions become tables
    propagation_rounds = 8  # bounds can creep by one a round, as under x < y and y < x
    order_anchors = 4  # the newest comparisons of two unknowns, through which a circle of those is looked for
    scanned_cells = 1024  # of a table, each time that its index is narrowed
    conjunct_bits = 32  # the newest conjuncts have a bit each in a reason, and the others share as many
    decision_bits = 64  # in a reason; deeper decisions share the last
    deepest_decision = 2000  # each takes room on the C stack
    first_failures = 8  # before `branch` first starts again with what it has learnt; it doubles
    move_gates = 200  # that one move of `repair` passes on its way down
    moves_to_restart = 40  # moves of `repair` with no progress, after which it has strayed
    swept_values = 65_536  # of one input of `sweep`
    swept_reads = 8  # that `sweep` takes as inputs; they make it inexact
    most_cases = 64  # tuples that a sweep which gives up leaves to `branch`, which propagates each
    search_bytes = 64_000_000  # of one search's tuples or saved states

    # The kernel in the shim. What it does not settle within these goes to the server.
    shim_gates = 20_000  # on a larger query, the server's simplifying pays for the way there
    shim_work = 1_600_000  # at most; it falls while many queries go to the server after all

    # `identity`.
    monomial_products = 4000  # in multiplying two polynomials, which then takes about a millisecond
    nested_products = 16  # that are multiplied out by recursion; a deeper one is done first
    substituted_terms = 50_000  # a path's conjuncts times its depth, since each may cause a new substitution

    # `linear` and `free`.
    elimination_steps = 2_000_000  # about a tenth of a second
    solutions_tried = 4  # of a linear system, against the other conjuncts
    weighted_unknowns = 2  # with factors that are no powers of two, which make a congruence a knapsack
    lattice_dimensions = 36  # reducing such a basis takes about a tenth of a second
    lattice_steps = 5000  # of one search, about 10 ms
    free_depth = 48  # levels; deeper terms are searched only if they hold what solvers find hard

    # Equal hashes.
    bucket_bits = 16  # a product of wider values is hard to see through, and a narrower result is a bucket
    related_hashes = 16  # in one task; each pair of them may need a lemma
    abstraction_seconds = 0.5  # for solvers to refute a task without its hashes, which mostly takes 1 ms

    # The relaxation to integers.
    wide_sum = 12  # bits; the searches can try every value of a narrower one
    recent_conjuncts = 12  # one of which must compare such a sum; an equality of words makes eight
    integers_alone_seconds = 0.04  # It mostly needs 1 ms. After this, the usual favourite runs beside it.
    integer_tries = 8  # races that it may lose in a row, and still go first
    integer_summands = 3000  # in all the sums of one task; building more takes over 20 ms
    related_products = 16  # in one task; each pair of them may need a lemma
    wrapping_cases = 64  # of a sum; a solver learns more from each as a case than from one unknown multiple

    # Comparisons of whole arrays.
    compared_cells = 500  # comparisons times indices; reducing more takes longer than solvers mostly need
    unreduced_seconds = 2.0  # that solvers then get before the reduction is made after all

    # The shapes by which a solver is chosen.
    most_monomials = 32  # of a product once it is multiplied out; a larger one is a POLYNOMIAL
    highest_degree = 8  # likewise
    wide_division = 32  # bits
    long_sum = 6  # products by constants in a LINEAR_EQUATION

    # A race of solvers.
    head_start_seconds = 0.15  # for the favourite, since starting others costs about as much
    longest_head_start_seconds = 0.6  # it doubles whenever the others were started for nothing
    seconds_per_term = 2e-5  # added to a head start, to build the terms
    turn_seconds = 0.15  # for each party; starting one costs about as much
    second_form_seconds = 3.0  # before a solver that has the query as read gets the rewritten one too
    tenure = 20  # times a race's time, for which its winner goes first; learning again costs a twentieth
    solver_megabytes = 600  # a solver that holds more waits, as long as another holds less
    solver_megabytes_per_second = 15  # added to that, since a long query may need much
    challengers_share = 0.3  # of that memory; while challengers hold more together, no other one starts


# Its values may be replaced only while no terms exist: what has been built under the old ones would not fit.
THRESHOLDS: Final = Thresholds()
