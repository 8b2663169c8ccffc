"""Faults and overwritten jump targets split a state, and each input ends up in the right part."""

import pickle

import pytest

from bench.suite.angr_explore import returned, start
from memsight.angr_plugin import use

CODE, DATA, END = 0x1000, 0x2000_0000, 0x2000_1000
LOAD = "8a07"  # mov al, [rdi]
RET = "c3"
both_ways = pytest.mark.parametrize("veritesting", [False, True])


@pytest.fixture
def i(angr):
    return angr.claripy.BVS("i", 8)


@pytest.fixture
def called(angr):
    """A strict state at the call of some machine code, with one page of zeros at DATA."""

    def state_of(code, *arguments):
        project = angr.load_shellcode(bytes.fromhex(code), "amd64", load_address=CODE)
        prototype = f"int f({', '.join(['long'] * len(arguments))})"
        state = project.factory.call_state(CODE, *arguments, prototype=prototype)
        state.memory.map_region(DATA, END - DATA, 3, init_zero=True)
        state.options.add(angr.options.STRICT_PAGE_ACCESS)
        return use(state)

    return state_of


def run(state, **options):
    manager = state.project.factory.simulation_manager(state, **options).run(n=40)
    assert not manager.active
    return manager


def inputs(states, symbol):
    """With repeats, so that an input in two states shows."""
    return sorted(value for state in states for value in state.solver.eval_upto(symbol, 300))


def faulting(manager, symbol):
    assert all(type(record.error).__name__ == "SimSegfaultException" for record in manager.errored)
    return inputs([record.state for record in manager.errored], symbol)


def test_only_the_faulting_inputs_are_errored(called, i):
    manager = run(called("90" + LOAD + RET, END - 200 + i.zero_extend(56)))
    assert inputs(manager.deadended, i) == list(range(200))
    assert faulting(manager, i) == list(range(200, 256))
    assert manager.errored[0].state.addr == manager.errored[0].error.ins_addr == CODE + 1


def test_a_fault_prints_as_angrs_own(angr, called, i):
    (ours,) = run(called(LOAD + RET, END + i.zero_extend(56))).errored
    (angrs,) = run(called(LOAD + RET, END + 5)).errored
    assert repr(ours.error) == repr(angrs.error)


def test_a_certain_fault_keeps_the_one_before_it(called, i):
    manager = run(called(LOAD + "8806" + RET, END - 200 + i.zero_extend(56), 0))  # mov [rsi], al
    found = {record.error.addr: inputs([record.state], i) for record in manager.errored}
    assert found == {0: list(range(200)), END: list(range(200, 256))}


@both_ways
def test_faults_in_both_arms_of_a_branch(called, i, veritesting):
    # if (dl < 10) al = *rsi; else al = *rdi;
    code = "80fa0a 7304 8a06 eb02" + LOAD + "eb00" + RET
    wide = i.zero_extend(56)
    manager = run(called(code, END - 200 + wide, 0, wide), veritesting=veritesting)
    assert inputs(manager.deadended, i) == list(range(10, 200))
    assert faulting(manager, i) == [*range(10), *range(200, 256)]


@pytest.mark.parametrize("writing", [False, True])
@pytest.mark.parametrize("symbolic", [False, True])
def test_a_conditional_access_faults_only_where_its_condition_holds(called, i, writing, symbolic):
    state = called(RET, 0)
    address = END - 1 + (i.zero_extend(56) if symbolic else 0)
    for condition in (i != i, i == 7, i > 250):
        if writing:
            state.memory.store(address, b"ab", condition=condition)
        else:
            state.memory.load(address, 2, condition=condition)
    manager = run(pickle.loads(pickle.dumps(state)))
    assert faulting(manager, i) == [7, *range(251, 256)]
    assert len(inputs(manager.deadended, i)) == 250


def test_a_load_of_symbolic_size_faults_only_within_that_size(called, i):
    state = called(RET, 0)
    state.memory.load(END - 10 + (i & 1).zero_extend(56), (i & 15).zero_extend(56))
    assert faulting(run(state), i) == [n for n in range(256) if (n & 1) + (n & 15) > 10]


@pytest.mark.parametrize("symbolic", [False, True])
def test_a_search_faults_only_if_it_runs_off_the_end(called, i, symbolic):
    state = called(RET, 0)
    state.memory.store(END - 4, b"abc")
    state.memory.store(END - 1, i & 3)
    found, _, _ = state.memory.find(
        END - 4 + (i.zero_extend(56) >> 7 if symbolic else 0), b"\0", 16, default=0
    )
    assert state.solver.eval_upto(found, 2) == [END - 1]
    assert faulting(run(state), i) == [n for n in range(256) if n & 3]


def test_a_summary_faults_on_the_null_entry_alone(angr, called, i):
    state = called(RET, angr.claripy.If(i == 3, angr.claripy.BVV(0, 64), DATA + (i & 1).zero_extend(56)))
    state.project.hook(CODE, angr.SIM_PROCEDURES["libc"]["strlen"]())
    state.memory.store(DATA, b"ab")
    manager = run(state)
    assert faulting(manager, i) == [3]
    assert inputs(manager.deadended, manager.deadended[0].regs.rax) == [1, 2]


def test_a_write_through_a_wild_pointer_still_returns(angr, called):
    state = called("488937" + RET, *(angr.claripy.BVS(name, 64) for name in "pv"))  # mov [rdi], rsi
    state.options.discard(angr.options.STRICT_PAGE_ACCESS)
    manager = state.project.factory.simulation_manager(state).step()
    assert [state.addr for state in manager.active] == [state.project.simos.return_deadend]
    assert len(manager.unconstrained) == 1


@both_ways
def test_a_return_address_overwritten_with_a_constant(called, i, veritesting):
    manager = run(called("488934fc" + RET, -(i.zero_extend(56) & 1), 0x7000_0000), veritesting=veritesting)
    assert inputs(manager.deadended, i & 1) == [1]  # mov [rsp + 8 * rdi], rsi
    assert faulting(manager, i & 1) == [0]


def test_a_function_pointer_that_a_write_may_reach(angr, called, i):
    state = called("ff27" + RET, DATA)  # jmp [rdi]
    state.memory.store(DATA, CODE + 2, 8, endness="Iend_LE")
    state.memory.store(DATA + 8 * i.zero_extend(56), angr.claripy.BVS("v", 64))
    manager = run(state)
    assert inputs(manager.deadended, i) == list(range(256))
    assert inputs(manager.unconstrained, i) == [0]


OVERFLOW = """
int put(unsigned i, long v) { long t[4] = {0}; t[i] = v; return t[2] != 0; }
int run(unsigned i, unsigned j) { return put(i & 7, j | 1) ? 1 : 2; }
"""


@both_ways
def test_harmless_indices_return_through_an_intact_frame(build, veritesting):
    state = start(build("overflow", OVERFLOW), "memsight")
    index = state.globals["arguments"][0] & 7
    state.add_constraints(index < 6, index != 4)  # 4 is the saved frame pointer.
    manager = run(state, veritesting=veritesting)
    for value in range(4):
        ends = [end for end in manager.deadended if end.satisfiable(extra_constraints=[index == value])]
        results = [end.solver.eval_upto(returned(end), 2, extra_constraints=[index == value]) for end in ends]
        assert results == [[1 if value == 2 else 2]]
    assert inputs(manager.unconstrained, index) == [5]


def test_an_intact_frame_pointer_comes_back_concrete(angr, called, i):
    state = called(
        "55 488934fc 5d" + RET, -i.zero_extend(56), angr.claripy.BVS("v", 64)
    )  # push rbp ... pop rbp
    state.regs.rbp = state.regs.sp + 64
    intact, overwritten = state.step().flat_successors
    assert (intact.regs.rbp == state.regs.rbp).is_true()
    assert inputs([overwritten], i) == [0]
