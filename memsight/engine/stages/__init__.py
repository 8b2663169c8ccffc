"""The chain that a query passes down: each shortcut answers what it can and hands on the rest."""

from __future__ import annotations

from memsight.engine.stages.base import Stage, Tally
from memsight.engine.stages.byte_domains import ByteDomains
from memsight.engine.stages.cache import Cache
from memsight.engine.stages.enumeration import Enumeration
from memsight.engine.stages.independence import Independence
from memsight.engine.stages.range_check import RangeCheck
from memsight.engine.stages.repair import Repair
from rewriter.pipeline import Rewriter


def assemble(solver: Stage, shortcuts: tuple[str, ...], rewriter: Rewriter, tally: Tally) -> list[Stage]:
    """The stages from the solver up. A query enters at the last."""
    chain = [solver]
    if "repair" in shortcuts:
        chain.append(Repair(chain[-1], rewriter, tally))
    if "enumerate" in shortcuts:
        chain.append(Enumeration(chain[-1], rewriter, tally))
    if "ranges" in shortcuts:
        chain.append(RangeCheck(chain[-1], rewriter, tally))
    if "cache" in shortcuts:
        chain.append(Cache(chain[-1], tally))
    if "split" in shortcuts:
        chain.append(Independence(chain[-1], rewriter, tally))
    if "bytes" in shortcuts:
        chain.append(ByteDomains(chain[-1], rewriter, tally))
    return chain
