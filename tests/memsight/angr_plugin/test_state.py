"""angr's memory interface, on a state that `use` has converted."""

import pickle

import pytest

from bench.suite.angr_explore import start
from memsight.angr_plugin import use

HEAP = 0x5000_0000


@pytest.fixture
def state(build):
    return start(build("table"), "memsight")


@pytest.fixture
def strict(angr, state):
    state.options.add(angr.options.STRICT_PAGE_ACCESS)
    return state


def index(state, below):
    symbol = state.solver.BVS("index", 64)
    state.add_constraints(symbol < below)
    return symbol


def table_of(state):
    return state.project.loader.find_symbol("table").rebased_addr


def test_use_keeps_what_the_state_held(build, always):
    state = start(build("table"), "partial")
    word, i = state.solver.BVS("word", 32), index(state, 2)
    state.memory.store(HEAP, word, endness="Iend_LE")
    state.memory.store(HEAP + 4, b"abcd")
    assert use(state) is state and use(state) is state
    loaded = state.memory.load(HEAP + 4 * i, 4, endness="Iend_LE")
    assert always(state, ((i == 0) & (loaded == word)) | ((i == 1) & (loaded == 0x64636261)))


def test_use_names_what_it_cannot_convert(angr, state):
    with pytest.raises(TypeError, match="SimState, not Project"):
        use(state.project)
    with pytest.raises(ValueError, match="default memory, not AbstractMemory"):
        use(state.project.factory.blank_state(mode="static"))


def test_a_symbolic_load_reads_the_binary_and_adds_no_constraint(state):
    i = index(state, 2048)
    before = list(state.solver.constraints)
    loaded = state.memory.load(table_of(state) + i, 1)
    assert len(state.solver.constraints) == len(before)
    for at in (0, 1, 1000, 2047):
        expected = state.project.loader.memory[table_of(state) + at]
        assert state.solver.eval_upto(loaded, 2, extra_constraints=[i == at]) == [expected]


def test_a_pointer_to_one_of_two_regions_reads_nothing_between(angr, state, always):
    between, flag = state.solver.BVS("between", 8), angr.claripy.BoolS("flag")
    for address, value in ((HEAP, b"a"), (HEAP + 0x10000, between), (HEAP + 0x30000, b"b")):
        state.memory.store(address, value)
    loaded = state.memory.load(angr.claripy.If(flag, angr.claripy.BVV(HEAP, 64), HEAP + 0x30000), 1)
    assert always(state, (flag & (loaded == ord("a"))) | (~flag & (loaded == ord("b"))))
    assert not (loaded.variables & between.variables)


def test_a_sibling_that_reads_an_untouched_byte_does_not_change_ours(state, always):
    state.memory.store(HEAP + 100, b"x")
    sibling, i = state.copy(), index(state, 8)
    first = state.memory.load(HEAP + i, 1)
    sibling.memory.load(HEAP, 8)
    assert always(state, state.memory.load(HEAP + i, 1) == first)


def test_a_merged_state_is_safe_from_its_first_parent_too(state, always):
    state.memory.store(HEAP + 100, b"x")
    i, other = index(state, 8), state.copy()
    first = other.memory.load(HEAP + i, 1)
    merged, conditions, _ = state.merge(other)
    state.memory.load(HEAP, 8)
    assert always(merged, ~conditions[1] | (merged.memory.load(HEAP + i, 1) == first))


def test_a_load_from_inside_a_symbol_into_untouched_memory_is_whole(state, always):
    word = state.solver.BVS("word", 32)
    state.memory.store(HEAP, word)
    loaded = state.memory.load(HEAP + 2, 4)
    assert always(state, loaded == word[15:0].concat(state.memory.load(HEAP + 4, 2)))


def test_three_states_merge(state, always):
    i = index(state, 4096)
    states = [state.copy() for _ in range(3)]
    for number, each in enumerate(states):
        each.memory.store(HEAP + i, bytes([number]))
    merged, conditions, differed = states[0].merge(*states[1:])
    assert differed
    for number, condition in enumerate(conditions):
        assert always(merged, ~condition | (merged.memory.load(HEAP + i, 1) == number))


def test_a_conditional_load_falls_back(angr, state, always):
    i, flag = index(state, 4), angr.claripy.BoolS("flag")
    state.memory.store(HEAP, b"aaaa")
    loaded = state.memory.load(HEAP + i, 1, condition=flag, fallback=b"b")
    assert always(state, (flag & (loaded == ord("a"))) | (~flag & (loaded == ord("b"))))


def test_accesses_reach_breakpoints_and_actions(angr, state):
    seen, address = [], HEAP + index(state, 100)
    state.options.add(angr.options.AUTO_REFS)
    state.inspect.b("mem_write", when=angr.BP_AFTER, action=lambda _: seen.append("write"))
    state.memory.store(address, b"a")
    assert seen == ["write"]
    assert state.history.recent_actions[-1].actual_addrs == [HEAP, HEAP + 99]


def test_a_pickled_state_keeps_its_records(state, always):
    i = index(state, 100)
    state.memory.store(HEAP + i, b"ab")
    thawed = pickle.loads(pickle.dumps(state))
    assert always(thawed, (i != 7) | (thawed.memory.load(HEAP + 8, 1) == ord("b")))


def test_concrete_load_stops_at_a_byte_that_a_record_may_cover(state):
    state.memory.store(HEAP, b"abcdefgh")
    state.memory.store(HEAP + 4 + index(state, 2), b"x")
    assert bytes(state.memory.concrete_load(HEAP, 8)) == b"abcd"


def test_remapping_a_page_forgets_its_records(state, always):
    i = index(state, 100)
    state.memory.map_region(HEAP, 4096, 3)
    state.memory.store(HEAP + i, b"a")
    state.memory.unmap_region(HEAP, 4096)
    state.memory.map_region(HEAP, 4096, 3, init_zero=True)
    assert always(state, state.memory.load(HEAP + i, 1) == 0)


def test_an_access_that_must_fault_does(angr, strict):
    i = index(strict, 100)
    for address in (table_of(strict), table_of(strict) + i):
        with pytest.raises(angr.errors.SimSegfaultException, match="non-writable"):
            strict.memory.store(address, b"a")
    with pytest.raises(angr.errors.SimSegfaultException, match="unmapped"):
        strict.memory.load(HEAP + i, 1)


def test_permissions_hold_beneath_a_record(angr, strict):
    strict.memory.map_region(HEAP, 4096, 3)
    strict.memory.store(HEAP + index(strict, 100), b"a")
    strict.memory.permissions(HEAP, 1)
    with pytest.raises(angr.errors.SimSegfaultException, match="non-writable"):
        strict.memory.store(HEAP + 5, b"b")


def test_an_access_that_may_fault_goes_on_with_the_safe_inputs(strict):
    i = index(strict, 10_000)
    strict.memory.map_region(HEAP, 4096, 3)
    strict.memory.store(HEAP + i, b"abcd")
    assert (strict.solver.min(i), strict.solver.max(i)) == (0, 4092)
    (record,) = strict.project.factory.simulation_manager(strict).run(n=2).errored
    assert (record.state.solver.min(i), record.state.solver.max(i)) == (4093, 9999)


def test_a_store_of_symbolic_size_keeps_every_size_that_fits(strict, always):
    size = index(strict, 1000)
    strict.memory.map_region(HEAP, 4096, 3, init_zero=True)
    strict.memory.store(HEAP + 4096 - 700, b"a" * 1000, size=size)
    assert (strict.solver.min(size), strict.solver.max(size)) == (0, 700)
    assert always(strict, (strict.memory.load(HEAP + 4096 - 100, 1) == ord("a")) == (size > 600))


@pytest.mark.parametrize("width", [8, 64])
@pytest.mark.parametrize("endness", ["Iend_BE", "Iend_LE"])
@pytest.mark.parametrize("conditional", [False, True])
def test_a_size_that_can_exceed_the_data_acts_as_in_angr(angr, build, always, width, endness, conditional):
    size = angr.claripy.BVS("size", width)
    loaded = []
    for memory in ("partial", "memsight"):
        state = start(build("table"), memory)
        state.memory.store(HEAP, b"........")
        state.memory.store(HEAP, b"abcd", size, endness=endness, condition=size != 2 if conditional else None)
        loaded.append(state.memory.load(HEAP, 8))
    assert always(state, loaded[0] == loaded[1])
    assert always(state, (size <= 4) | (loaded[1] == int.from_bytes(b"........", "big")))
    assert state.solver.max(size) == (1 << width) - 1


@pytest.mark.parametrize("memory", ["partial", "memsight"])
def test_a_size_that_must_exceed_the_data_is_an_error(angr, build, memory):
    state = start(build("table"), memory)
    with pytest.raises(angr.errors.SimMemoryError, match="Not enough data"):
        state.memory.store(HEAP, b"abcd", size=index(state, 10) + 5)


def test_code_still_runs_after_a_write_through_a_wild_pointer(state):
    state.memory.store(state.solver.BVS("anywhere", 64), b"a")
    assert len(state.step().flat_successors) == 2


def test_a_search_near_the_end_of_a_region_rules_no_input_out(strict):
    i = index(strict, 4000)
    strict.memory.map_region(HEAP, 4096, 3, init_zero=True)
    strict.memory.find(HEAP + i, b"\0", 128, default=0)
    assert strict.solver.max(i) == 3999


def test_the_stack_grows_to_meet_a_symbolic_pointer(strict):
    i = index(strict, 1 << 20)
    strict.memory.store(strict.regs.sp - i, b"a")
    assert strict.solver.max(i) == (1 << 20) - 1
