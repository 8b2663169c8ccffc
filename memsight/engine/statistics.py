"""What `statistics=True` adds to an answer. It is gathered outside the timed phases."""

from __future__ import annotations

from typing import Any, Final

from rewriter.terms.term import Term
from rewriter.terms.walks import postorder

# Seconds. Under a deadline a worker loads its solver first, so that no query is billed for that.
NO_DEADLINE: Final = 1e8


def gather(assertions: list[Term], sent: list[Term]) -> dict[str, Any]:
    """`assertions` are as they were parsed; `sent` is what reached the solver."""
    return {"terms_before": len(postorder(assertions)), "terms_after": len(postorder(sent))}
