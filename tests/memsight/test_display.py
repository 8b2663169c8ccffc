from memsight.answer import Answer
from memsight.display import Summary


def test_the_summary_says_that_timing_chose_even_if_a_search_won_and_no_solver():
    summary, answer = Summary(), Answer("sat")
    answer.by_clock = True
    summary.add(answer)
    assert summary.solver_lines() == ["timing chose the method for 1, so another run's models may differ"]
