"""The current path, within the tree of all prefixes that the session has seen."""

from __future__ import annotations

from bisect import bisect_right
from typing import Final

from memsight.engine.judge import Judge
from memsight.engine.paths.links import NO_LINKS, Link, Links
from memsight.engine.paths.parts import Part
from memsight.engine.tally import REWRITING, Tally
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS

_NOWHERE: Final = -1


class Conjunct:
    __slots__ = ("conflicts", "owner", "term")

    def __init__(self, term: Term) -> None:
        self.term = term
        self.owner = _NOWHERE  # the number of the prefix that last brought it onto the path
        self.conflicts: list[list[Conjunct]] | None = None  # the conflicts whose newest conjunct it is


class Prefix:
    """A path up to one of its conjuncts, and what that conjunct has changed."""

    __slots__ = ("conjunct", "depth", "first_child", "id", "joined", "links", "part", "shortcut", "successor")

    def __init__(
        self, number: int, depth: int, conjunct: Conjunct, part: Part, links: list[Link], joined: list[Prefix]
    ) -> None:
        self.id = number
        self.depth = depth
        self.conjunct = conjunct
        self.part = part  # the part in which the conjunct is the newest
        self.links = links  # the conjunct's links that no earlier conjunct has
        self.joined = joined  # for each of the part's parents, the prefix that ends in it
        self.first_child: Prefix | None = None
        # The next prefix of the same part, and a jump to a later one. Each is valid only while on the path.
        self.successor: Prefix | None = None
        self.shortcut: Prefix | None = None


class Path:
    """A stack of prefixes. Popping one costs nothing: an `owner` or a `successor` is never cleared, but is
    ignored while the prefix that it names is not on the stack."""

    def __init__(self, rewriter: Rewriter, tally: Tally, splits: bool, judge: Judge | None = None) -> None:
        self._judge = judge
        self.assertions: list[Term] = []  # as they were read, with definitions substituted
        self._rewriter = rewriter
        self._tally = tally
        self._common_links = NO_LINKS if splits else [Link(NO_LINKS)]
        self._links = Links()
        self._stack: list[Prefix] = []
        self._depths = [0]  # entry n is the stack's depth after the first n assertions
        self._conjuncts: dict[Term, Conjunct] = {}
        self._conjuncts_of: dict[Term, list[Conjunct]] = {}  # by assertion
        self._prefixes: list[Prefix] = []  # by their numbers
        self._children: dict[int, Prefix] = {}  # by `_child_key`; a first child is on its parent instead
        self._parts: dict[tuple[int, ...], Part] = {}  # by their conjunct's and their parents' numbers
        self._conflict_conjuncts = 0

    def size(self) -> int:
        """Its memory, as a number of terms that would take as much."""
        return len(self._prefixes) + len(self._parts) + len(self._conjuncts) + self._conflict_conjuncts // 32

    def change(self, kept: int, added: list[Term]) -> None:
        del self.assertions[kept:]
        self.assertions += added
        if kept + 1 < len(self._depths):
            del self._stack[self._depths[kept] :], self._depths[kept + 1 :]

    def enter(self) -> int | None:
        """Pushes the new conjuncts. Returns the position of an assertion that simplifies to false."""
        assertions, stack = self.assertions, self._stack
        if assertions and _is_false(self._simplified(assertions[-1])):
            return len(assertions) - 1
        for at in range(len(self._depths) - 1, len(assertions)):
            conjuncts = self._simplified(assertions[at])
            if _is_false(conjuncts):
                return at
            for conjunct in conjuncts:
                if self._owner(conjunct.owner) is None:
                    self._push(self._child(conjunct))
            self._depths.append(len(stack))
        return None

    def parts_after(self, count: int) -> list[Part]:
        """The parts with a conjunct of an assertion after the first `count`, the newest first."""
        parts: list[Part] = []
        for depth in range(len(self._stack) - 1, self._depths[count] - 1, -1):
            prefix = self._stack[depth]
            if not self._is_on(prefix.successor):
                parts.append(prefix.part)
        return parts

    def conjuncts(self, part: Part) -> list[Term]:
        """The conjuncts of `part`, in the order of the path."""
        if part.size == len(self._stack):
            return [prefix.conjunct.term for prefix in self._stack]
        prefixes = [self._prefixes[self._conjuncts[part.conjunct].owner]]
        for prefix in prefixes:  # The loop appends to this list.
            prefixes += prefix.joined
        return [self._stack[depth].conjunct.term for depth in sorted([prefix.depth for prefix in prefixes])]

    def remember(self, conflict: list[Term]) -> None:
        """Stores a conflict: conjuncts of the path, in its order, that together have no model."""
        conjuncts = [self._conjuncts[term] for term in reversed(conflict)]
        newest = conjuncts[0]
        newest.conflicts = [conjuncts, *(newest.conflicts or [])][: THRESHOLDS.conflicts_tried]
        self._conflict_conjuncts += 4 + len(conjuncts)

    def known_conflict(self, count: int) -> list[Term] | None:
        """A stored conflict that lies wholly on the path, and ends after the first `count` assertions."""
        for depth in range(len(self._stack) - 1, self._depths[count] - 1, -1):
            prefix = self._stack[depth]
            conflicts = prefix.conjunct.conflicts
            if conflicts is not None and prefix.part.witness is None:
                for conflict in conflicts:
                    if self._holds_all(conflict):
                        return [conjunct.term for conjunct in conflict]
        return None

    def origins(self, conjuncts: list[Term]) -> list[int]:
        """The positions of the assertions that brought these conjuncts onto the path, in ascending order."""
        depths = [self._prefixes[self._conjuncts[term].owner].depth for term in conjuncts]
        return sorted({bisect_right(self._depths, depth) - 1 for depth in depths})

    def _holds_all(self, conjuncts: list[Conjunct]) -> bool:
        for conjunct in conjuncts:  # noqa: SIM110 - a generator costs more than most conflicts
            if self._owner(conjunct.owner) is None:
                return False
        return True

    def _simplified(self, assertion: Term) -> list[Conjunct]:
        conjuncts = self._conjuncts_of.get(assertion)
        if conjuncts is None:
            self._tally.bill("split")
            terms = self._rewriter.simplify([assertion])
            self._tally.bill(REWRITING)
            if self._judge is not None:
                self._judge.check_equivalence("simplifying", [assertion], terms)
            conjuncts = [self._conjuncts.setdefault(term, Conjunct(term)) for term in terms]
            self._conjuncts_of[assertion] = conjuncts
        return conjuncts

    def _is_on(self, prefix: Prefix | None) -> bool:
        return prefix is not None and prefix.depth < len(self._stack) and self._stack[prefix.depth] is prefix

    def _owner(self, number: int) -> Prefix | None:
        """The prefix with that number, if it is on the path."""
        prefix = None if number == _NOWHERE else self._prefixes[number]
        return prefix if self._is_on(prefix) else None

    def _push(self, prefix: Prefix) -> None:
        self._stack.append(prefix)
        prefix.conjunct.owner = prefix.id
        for link in prefix.links:
            link.owner = prefix.id
        for earlier in prefix.joined:
            earlier.successor = prefix

    def _child(self, conjunct: Conjunct) -> Prefix:
        parent = self._stack[-1] if self._stack else None
        if parent is not None:
            if parent.first_child is None:
                parent.first_child = self._new_prefix(conjunct)
            if parent.first_child.conjunct is conjunct:
                return parent.first_child
        key = _child_key(parent, conjunct)
        child = self._children.get(key)
        if child is None:
            child = self._children[key] = self._new_prefix(conjunct)
        return child

    def _new_prefix(self, conjunct: Conjunct) -> Prefix:
        number = len(self._prefixes)
        new_links: list[Link] = []
        joined: dict[Prefix, None] = {}
        waiting = self._links.of(conjunct.term) + self._common_links
        for link in waiting:  # The loop appends to this list.
            if link.owner == number:
                continue
            owner = self._owner(link.owner)
            if owner is not None:
                joined[self._newest_of_part(owner)] = None
            else:
                link.owner = number
                new_links.append(link)
                waiting += self._neighbours(link)
        parents = [prefix.part for prefix in joined]
        key = (conjunct.term.id, *sorted([parent.id for parent in parents]))
        part = self._parts.get(key)
        if part is None:
            has_array = any(link.is_array for link in new_links)
            part = self._parts[key] = Part(
                len(self._parts), conjunct.term, parents, len(new_links), has_array
            )
        prefix = Prefix(number, len(self._stack), conjunct, part, new_links or NO_LINKS, list(joined))
        self._prefixes.append(prefix)
        return prefix

    def _neighbours(self, link: Link) -> list[Link]:
        """The links that `link` brings along. A cell and its array are linked once both are on the path."""
        if link.is_array:
            return [cell for cell in link.members if self._was_on(cell)]
        return [link.array] if link.array is not None and self._was_on(link.array) else link.members

    def _was_on(self, link: Link) -> bool:
        """Whether `link` was on the path before the prefix that is being made."""
        return link.owner != len(self._prefixes) and self._owner(link.owner) is not None

    def _newest_of_part(self, prefix: Prefix) -> Prefix:
        newest = prefix
        while True:
            later = newest.shortcut if self._is_on(newest.shortcut) else newest.successor
            if later is None or not self._is_on(later):
                break
            newest = later
        if newest is not prefix:
            prefix.shortcut = newest
        return newest


def _child_key(parent: Prefix | None, conjunct: Conjunct) -> int:
    return (0 if parent is None else parent.id + 1) << 32 | conjunct.term.id


def _is_false(conjuncts: list[Conjunct]) -> bool:
    return len(conjuncts) == 1 and conjuncts[0].term.op == ops.CONST
