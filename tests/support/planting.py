"""Plants a fault in every Python process that is started with the environment it returns."""

import os

UNSOUND_RULE = """
from rewriter.simplify.rules import RULES
from rewriter.terms import ops

seen = []
RULES[ops.{only_after}].insert(0, lambda simplifier, term: seen.append(term))
RULES[ops.XOR].insert(1, lambda simplifier, term: simplifier.const(term.width, 0) if seen else None)
"""


def with_unsound_rule(folder, only_after="XOR"):
    """In this environment x ^ y simplifies to 0, once the process has met the operator `only_after`."""
    (folder / "planted").mkdir(exist_ok=True)
    (folder / "planted" / "sitecustomize.py").write_text(UNSOUND_RULE.format(only_after=only_after))
    path = [str(folder / "planted"), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(path)}
