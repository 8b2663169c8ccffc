"""Where the records meet the rest of angr: removed constraints, merges, and readers of its pages."""

import pickle

import pytest

from bench.suite.angr_explore import explore, returned, start
from memsight.angr_plugin import use

DATA = 0x2000_0000


@pytest.fixture
def state(angr):
    state = use(angr.load_shellcode(b"\x90\xeb\xfe", "amd64", load_address=0x1000).factory.blank_state())
    state.memory.map_region(DATA, 4096, 3, init_zero=True)
    state.memory.store(DATA, bytes(range(0x10, 0x20)))
    return state


@pytest.fixture
def i(angr):
    return angr.claripy.BVS("i", 64)


def values(state, term, *conditions):
    return sorted(state.solver.eval_upto(term, 20, extra_constraints=conditions))


def forks(state, *conditions):
    states = [state.copy() for _ in conditions]
    for number, (each, condition) in enumerate(zip(states, conditions, strict=True)):
        each.add_constraints(condition)
        each.memory.store(DATA, bytes([number]))
    return states


@pytest.mark.parametrize("replacing", [False, True])
@pytest.mark.parametrize("merging", [False, True])
def test_accesses_under_preconstraints_hold_without_them(angr, state, i, replacing, merging):
    if replacing:
        state.options.add(angr.options.REPLACEMENT_SOLVER)
        state.solver.reload_solver()
    state.add_constraints(i < 4)
    state.preconstrainer.preconstrain(1, i)
    loaded = state.memory.load(DATA + i, 1)
    state.memory.store(DATA + 8 + i, b"A")
    if merging:
        state = state.merge(state.copy())[0]
    assert values(state, loaded) == [0x11]
    state.preconstrainer.remove_preconstraints()
    assert values(state, loaded, i == 2) == [0x12]
    assert values(state, state.memory.load(DATA + 9, 2), i == 2) == [0x1941]


@pytest.mark.parametrize("between", ["nothing", "merge", "pickle"])
def test_only_a_constraint_that_no_access_relied_on_can_be_removed(angr, state, i, between):
    state.add_constraints(i < 4, i != 2)
    loaded = state.memory.load(DATA + i, 1)
    if between == "merge":
        state = state.merge(state.copy())[0]
    elif between == "pickle":
        state = pickle.loads(pickle.dumps(state))
    with pytest.raises(angr.errors.SimSolverError, match="bounded a pointer"):
        state.solver.reload_solver([i != 2])
    assert values(state, i) == [0, 1, 3]
    state.solver.reload_solver([i < 4])
    assert values(state, loaded, i == 2) == [0x12]


def test_another_solver_must_keep_what_accesses_relied_on(angr, state, i):
    state.add_constraints(i < 4)
    state.memory.store(DATA + i, b"A")
    with pytest.raises(angr.errors.SimSolverError, match="bounded a pointer"):
        state.register_plugin("solver", angr.state_plugins.SimSolver())


def test_given_conditions_that_overlap_are_declined(angr, state, i):
    first, second = forks(state, i < 4, i > 2)
    with pytest.raises(angr.errors.SimMergeError, match="overlap"):
        first.merge(second, merge_conditions=[[i < 4], [i > 2]])


def test_a_manager_keeps_both_values_of_an_input_that_two_states_share(state, i):
    states = forks(state, i < 4, i > 2)
    conditions = [each.history.constraints_since(None) for each in states]
    merged = states[0].merge(states[1], merge_conditions=conditions, common_ancestor=state)[0]
    assert [values(merged, merged.memory.load(DATA, 1), i == n) for n in (2, 3, 4)] == [[0], [0, 1], [1]]


CHAIN = r"""
struct entry { struct entry *next; unsigned char key; int value; };
int run(unsigned i, unsigned j)
{
    struct entry pool[2] = {{0, 1, 1}, {0, 2, 2}};
    pool[0].next = i & 4 ? &pool[1] : 0;
    int depth = 0;
    for (struct entry *p = i & 8 ? pool : 0; p; p = p->next, depth++)
        if (p->key == (i & 3))
            return 10 * p->value + depth;
    return depth;
}
"""


def test_veritesting_gives_each_input_its_own_result(build):
    state = start(build("chain", CHAIN), "memsight")
    given = state.globals["arguments"][0]
    ends = explore(state, veritesting=True)
    for n, expected in enumerate([0] * 8 + [1, 10, 1, 1, 2, 10, 21, 2]):
        reached = [end for end in ends if end.satisfiable(extra_constraints=[given == n])]
        assert {value for end in reached for value in values(end, returned(end), given == n)} == {expected}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("change", ["protect", "unmap", "map"])
def test_states_whose_permissions_differ_stay_apart(angr, state, i, change, order):
    state.options.add(angr.options.STRICT_PAGE_ACCESS)
    states = forks(state, i == 0, i != 0)
    if change == "protect":
        states[1].memory.permissions(DATA, 1)
    elif change == "unmap":
        states[1].memory.unmap_region(DATA, 4096)
    else:
        states[1].memory.map_region(DATA + 4096, 4096, 3)
    assert len(state.project.factory.simulation_manager(states[::order]).merge().active) == 2


def test_a_deeper_stack_does_not_keep_states_apart(angr, state, i):
    state.options.add(angr.options.STRICT_PAGE_ACCESS)
    states = forks(state, i == 0, i != 0)
    for depth in range(8, 0x40000, 0x1000):
        states[1].memory.store(state.regs.sp - depth, b"A")
    assert len(state.project.factory.simulation_manager(states).merge().active) == 1


def test_unicorn_stays_off_once_there_are_records(angr, state, i):
    state.options.add(angr.options.UNICORN)
    other = state.copy()
    assert angr.options.UNICORN in other.options
    other.memory.store(DATA + (i & 3), b"A")
    merged = state.merge(other)[0]
    assert angr.options.UNICORN not in merged.options
    merged.options.add(angr.options.UNICORN)
    assert angr.options.UNICORN not in merged.copy().options


@pytest.mark.parametrize("shape", ["two buffers", "field", "rows"])
@pytest.mark.parametrize("size", [1, 3, "symbolic"])
def test_exactly_the_bytes_that_a_write_can_reach_turn_symbolic(angr, state, i, shape, size):
    offset = {
        "two buffers": angr.claripy.If(i & 8 == 0, angr.claripy.BVV(17, 64), 70) + (i & 3),
        "field": 12 * (i & 7) + 5,
        "rows": 32 * (i & 1) + (i.LShR(1) & 7) % 5,
    }[shape]
    length, most = ((i.LShR(8) & 1) + 1, 2) if size == "symbolic" else (size, size)
    state.memory.store(DATA + offset, b"ABC", size=length)
    reached = {start + k for start in values(state, offset) for k in range(most)}
    whole = state.memory.load(DATA, 100).chop(8)
    assert {at for at in range(100) if whole[at].symbolic} == reached
    assert {at for at in range(100) if state.memory.load(DATA + at, 1).symbolic} == reached


def test_changed_bytes_sees_the_records(angr, state, i):
    after = state.copy()
    after.memory.store(DATA + 2 * (i & 3), b"A")
    after.memory.store(DATA + 1, b"C")
    for one, other in ((after, state), (state, after)):
        assert one.memory.changed_bytes(other.memory) == {DATA + at for at in (0, 1, 2, 4, 6)}
        assert one.memory.changed_pages(other.memory) == {DATA // 4096: {0, 1, 2, 4, 6}}
    assert not after.memory.changed_bytes(after.copy().memory)
    after.memory.store(i, b"A")
    with pytest.raises(angr.errors.SimMemoryError, match="too many"):
        after.memory.changed_bytes(state.memory)


def test_other_readers_of_the_pages_raise_once_there_are_records(angr, state, i):
    from angr.engines.icicle import IcicleEngine

    state.options.add(angr.options.REVERSE_MEMORY_NAME_MAP)
    memory, name = state.memory, i.args[0]
    memory.store(DATA + 32, i)
    assert set(memory.addrs_for_name(name)) == set(range(DATA + 32, DATA + 40))
    memory.store(DATA + (i & 3), b"A")
    for read in (
        lambda: memory.replace_all(i, i + 1),
        lambda: memory.addrs_for_name(name),
        lambda: memory.addrs_for_hash(i.hash()),
        lambda: memory.subsumes(memory),
        lambda: memory.flush_pages([]),
        memory.get_symbolic_addrs,
        lambda: IcicleEngine(state.project).process(state, num_inst=1),
    ):
        with pytest.raises(angr.errors.SimMemoryError, match="symbolic pointer"):
            read()
    with pytest.raises(angr.errors.SimMergeError, match="without merge conditions"):
        memory.widen([memory])


def test_summaries_guards_and_faults_hold_without_preconstraints(angr, state, i):
    state.options |= {angr.options.REPLACEMENT_SOLVER, angr.options.STRICT_PAGE_ACCESS}
    state.solver.reload_solver()
    state.add_constraints(i < 4)
    state.preconstrainer.preconstrain(1, i)
    state.memory.store(DATA + i, b"\0")
    strlen = angr.SIM_PROCEDURES["libc"]["strlen"]()
    length = strlen.execute(state, arguments=[angr.claripy.BVV(DATA, 64)]).ret_expr
    state.memory.store(DATA + 8 + i, b"A", condition=i == 1)
    state.memory.load(DATA + 4093 + i, 1)
    state.preconstrainer.remove_preconstraints()
    assert values(state, length, i == 2) == [2]
    assert values(state, state.memory.load(DATA + 10, 1), i == 2) == [0x1A]
    assert values(state, i) == [0, 1, 2]
