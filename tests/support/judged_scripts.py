"""Has Z3 judge the verdicts, models and values that `memsight smt` gives for a script of many cases."""

from harness import answers, run

from parsers.smtlib.sexpressions import elements


def judged_verdicts(declarations, macro, cases, z3_says):
    """`cases` has, by seed, the formulas to assert and the terms whose values are asked for."""
    script = declarations + macro
    for formulas, asked in cases.values():
        script += "(push 1)" + "".join(f"(assert {formula})" for formula in formulas)
        script += f"(check-sat)(get-model)(get-value ({' '.join(asked)}))(pop 1)\n"
    responses = elements(f"({run('smt', stdin=script).stdout})")
    verdicts = responses[::3]
    for (seed, (formulas, _)), verdict, model, values in zip(
        cases.items(), verdicts, responses[1::3], responses[2::3], strict=True
    ):
        formula = f"(and {' '.join(formulas)})"
        if verdict == "sat":
            claims = " ".join(f"(= {pair[1:]}" for pair in elements(values))
            assert z3_says(f"{model[1:-1]}{macro}(assert (not (and {formula} {claims})))") == "unsat", seed
        else:
            assert verdict == z3_says(f"{declarations}{macro}(assert {formula})"), seed
    assert [answer.result for answer in answers(script)] == verdicts
    return verdicts
