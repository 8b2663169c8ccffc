"""Plants a fault in every Python process that is started with the environment it returns."""

import os

UNSOUND_RULE = """
from rewriter.simplify.rules import RULES
from rewriter.terms import ops

RULES[ops.XOR].insert(0, lambda simplifier, term: simplifier.const(term.width, 0))
"""


def with_unsound_rule(folder):
    """In this environment x ^ y simplifies to 0."""
    (folder / "planted").mkdir(exist_ok=True)
    (folder / "planted" / "sitecustomize.py").write_text(UNSOUND_RULE)
    path = [str(folder / "planted"), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(path)}
