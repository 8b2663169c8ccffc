"""A persistent interval tree: a treap whose updates copy one path and share the rest."""

from __future__ import annotations

from typing import Generic, TypeVar

T = TypeVar("T")


class Node(Generic[T]):
    """A tree, never changed once built. `None` is the empty tree."""

    __slots__ = ("item", "key", "left", "rank", "reach", "right")

    def __init__(
        self, key: tuple[int, int, int], rank: int, item: T, left: Node[T] | None, right: Node[T] | None
    ) -> None:
        self.key = key  # (low, high, a number that tells equal intervals apart)
        self.rank = rank
        self.item = item
        self.left = left
        self.right = right
        reach = key[1]
        if left is not None and left.reach > reach:
            reach = left.reach
        if right is not None and right.reach > reach:
            reach = right.reach
        self.reach: int = reach


def _over(node: Node[T], left: Node[T] | None, right: Node[T] | None) -> Node[T]:
    return Node(node.key, node.rank, node.item, left, right)


def _rank(key: tuple[int, int, int]) -> int:
    # A function of the key alone, so that equal sets of keys give equal shapes in every run.
    mixed = hash(key) & 0x3FFFFFFF
    mixed = ((mixed ^ (mixed >> 15)) * 0x2C1B3C6D) & 0x3FFFFFFF
    return ((mixed ^ (mixed >> 12)) * 0x297A2D39) & 0x3FFFFFFF


def find(node: Node[T] | None, key: tuple[int, int, int]) -> T | None:
    while node is not None:
        if key == node.key:
            return node.item
        node = node.left if key < node.key else node.right
    return None


def insert(node: Node[T] | None, key: tuple[int, int, int], item: T) -> Node[T]:
    """The tree with `item` under `key`, in place of any item that had that key."""
    if node is None:
        return Node(key, _rank(key), item, None, None)
    if key == node.key:
        return Node(key, node.rank, item, node.left, node.right)
    if key < node.key:
        child = insert(node.left, key, item)
        if child.rank > node.rank:
            return _over(child, child.left, _over(node, child.right, node.right))
        return _over(node, child, node.right)
    child = insert(node.right, key, item)
    if child.rank > node.rank:
        return _over(child, _over(node, node.left, child.left), child.right)
    return _over(node, node.left, child)


def collect(node: Node[T] | None, low: int, high: int, found: list[T]) -> None:
    """Append the items whose interval meets [low, high], in key order."""
    while node is not None and node.reach >= low:
        collect(node.left, low, high, found)
        if node.key[0] > high:
            return
        if node.key[1] >= low:
            found.append(node.item)
        node = node.right


def _split(node: Node[T] | None, key: tuple[int, int, int]) -> tuple[Node[T] | None, Node[T] | None]:
    """Two trees: one with the keys below `key`, and one with the keys above it."""
    if node is None:
        return None, None
    if key == node.key:
        return node.left, node.right
    if key < node.key:
        below, above = _split(node.left, key)
        return below, node if above is node.left else _over(node, above, node.right)
    below, above = _split(node.right, key)
    return node if below is node.right else _over(node, node.left, below), above


def _joined(below: Node[T] | None, above: Node[T] | None) -> Node[T] | None:
    if below is None:
        return above
    if above is None:
        return below
    if below.rank >= above.rank:
        return _over(below, below.left, _joined(below.right, above))
    return _over(above, _joined(below, above.left), above.right)


def remove(node: Node[T] | None, key: tuple[int, int, int]) -> Node[T] | None:
    """The tree with nothing under `key`."""
    below, above = _split(node, key)
    return _joined(below, above)


def differing(one: Node[T] | None, other: Node[T] | None, found: list[tuple[int, int, int]]) -> None:
    """Append the keys under which the trees do not hold the same object. Shared subtrees cost nothing."""
    if one is None or (other is not None and other.rank > one.rank):
        one, other = other, one
    if one is None or one is other:
        return
    below, above = _split(other, one.key)
    differing(one.left, below, found)
    if find(other, one.key) is not one.item:
        found.append(one.key)
    differing(one.right, above, found)
