"""What can be said of an answer that differs from the one in the log."""

from __future__ import annotations

from memsight.answer import CONFIRMED, Answer
from parsers.text.units import Unit


def explain_difference(unit: Unit, answer: Answer) -> str:
    """If the answer is `unsat`, a second solver must have been asked already."""
    text = f"the log recorded {answer.recorded}, but the query is {answer.result}"
    if answer.result == "unsat" and answer.verification != CONFIRMED:
        return f"{text}; a second solver did not finish, so either may be wrong"
    evidence = "the model satisfies it" if answer.result == "sat" else "a second solver agrees"
    text += f": {evidence} as it is printed"
    if unit.language == "kquery" and any(read in unit.statements[0][0] for read in ("ReadLSB", "ReadMSB")):
        text += (
            ". KLEE's printer can merge reads of different arrays or versions into one ReadLSB or ReadMSB, "
            "which running KLEE with --pc-multibyte-reads=false avoids"
        )
    return text
