"""The record store and its interval tree, against plain dictionaries."""

from hypothesis import given
from hypothesis import strategies as st

from rewriter.memory import intervals
from rewriter.memory.records import RecordStore

# Near the edges of both kinds of page.
addresses = st.builds(
    lambda base, offset: base + offset, st.sampled_from([0, 28, 4090, 1 << 40]), st.integers(0, 9)
)
spans = st.builds(lambda a, b: (min(a, b), max(a, b)), addresses, addresses) | addresses.map(lambda a: (a, a))
places = st.builds(lambda span, key: (*span, key), spans, st.integers(0, 1))


def tree_of(items, tree=None):
    for key, item in items.items():
        tree = intervals.insert(tree, key, item)
    return tree


def depth(node):
    return 0 if node is None else 1 + max(depth(node.left), depth(node.right))


@given(st.lists(st.tuples(st.booleans(), places), max_size=40), spans)
def test_every_version_finds_exactly_its_overlapping_payloads(steps, span):
    versions = [(RecordStore(), {})]
    for payload, (removes, (low, high, key)) in enumerate(steps):
        store, model = versions[-1]
        place = (low, high, key if low < high else 0)
        if removes and low < high:
            kept = {at: value for at, value in model.items() if at != place}
            versions.append((store.remove_symbolic(low, high, key), kept))
        else:
            versions.append((store.add(low, high, key, payload), {**model, place: payload}))
    for store, model in versions:
        expected = [
            payload for (low, high, _), payload in model.items() if low <= span[1] and span[0] <= high
        ]
        assert sorted(store.overlapping(*span)) == sorted(expected)


@given(st.sets(addresses), st.sets(addresses), st.sets(addresses), addresses)
def test_concrete_stores_differ_where_either_was_written(shared, left, right, probe):
    cells = {at: object() for at in shared}
    parent = RecordStore().add_concrete(cells)
    one, other = (parent.add_concrete({at: object() for at in side}) for side in (left, right))
    assert one.differing_concrete(other) == sorted(left | right)
    assert parent.at(probe) is cells.get(probe)


@given(st.sets(places), st.sets(places), st.sets(places), st.sets(places))
def test_trees_differ_at_what_was_inserted_or_removed(shared, left, right, removed):
    parent = tree_of({key: object() for key in shared})
    one, other = (tree_of({key: object() for key in side}, parent) for side in (left, right))
    for key in removed - right:
        other = intervals.remove(other, key)
    found = []
    intervals.differing(one, other, found)
    assert found == sorted(left | right | (removed & shared))


def test_ordered_insertions_and_removals_leave_the_tree_shallow():
    tree = tree_of({(at, at + 1, 0): at for at in range(4096)})
    assert depth(tree) < 48
    for at in range(0, 4096, 2):
        tree = intervals.remove(tree, (at, at + 1, 0))
    assert depth(tree) < 48


def test_a_difference_does_not_visit_shared_subtrees():
    tree = tree_of({(at, at, 0): at for at in range(4096)})
    changed = intervals.insert(tree, (0, 0, 0), -1)
    tree.right.left = tree.right  # Whatever walks into this shared subtree never comes out.
    found = []
    intervals.differing(tree, changed, found)
    assert found == [(0, 0, 0)]
