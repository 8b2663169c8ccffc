#include "reads.h"

enum { CELL_WORK = 4, STORE_WORK = 8, PLANE_WORK = 2 };

static uint64_t map_work(const Map *map) {
  return PLANE_WORK * (domain_words(map) + 2) * (uint64_t)__builtin_popcountll(map->varying);
}

static bool note_smaller_domain(Problem *p, int pivot) {
  const Map *own = p->gates.at[pivot].node->map;
  p->work += map_work(own);
  note_change(p, pivot);
  return narrow(p, pivot, domain_range(domain_of(p, pivot), own));
}

bool narrow_domain(Problem *p, int pivot, int gate) {
  const Map *map = p->gates.at[gate].node->map;
  p->work += map_work(map);
  p->reason = p->states.at[gate].reason;
  int changed = domain_filter(domain_of(p, pivot), map, range_of(p, gate));
  if (!changed) return true;
  rely_on(p, pivot);
  if (changed == NONE) return false;
  if (gate != pivot) p->states.at[pivot].is_constrained = true;
  if (p->gates.at[pivot].op == LOOKUP) set_add(p->to_spread, pivot); /* Its index can learn from the holes. */
  return note_smaller_domain(p, pivot);
}

bool derive_map(Problem *p, int at) {
  const Gate *gate = &p->gates.at[at];
  if (is_fixed(range_of(p, at))) return true; /* The domain is filtered by it, or soon will be. */
  Range pivot = rely_on(p, gate->args[0]);
  if (is_fixed(pivot)) return derive(p, at, exactly(gate->width, map_at(gate->node->map, pivot.low)));
  p->work += map_work(gate->node->map);
  return derive(p, at, domain_range(domain_of(p, gate->args[0]), gate->node->map));
}

/* Narrows a read of a table and its index to the cells that fit both. The index cannot reach a symbolic cell. */
static bool scan_table(Problem *p, int at, int index, const Node *table) {
  const Gate *gate = &p->gates.at[at];
  unsigned width = gate->width, index_width = p->gates.at[index].width;
  Range wanted = rely_on(p, at), places = rely_on(p, index);
  Word steps = steps_in(places), stride = steps ? places.span / steps : 0;
  if (steps >= p->graph.thresholds.scanned_cells) return true;
  Hull results = empty_hull(), indices = empty_hull();
  for (Word step = 0; step <= steps; step++) {
    Word place = (places.low + step * stride) & mask_of(index_width), cell = cell_at(table, place);
    if (!holds(wanted, width, cell) || !holds(places, index_width, place)) continue;
    if (gate->domain != NONE && !domain_holds(domain_of(p, at), gate->node->map, cell)) continue;
    hull_add(&results, width, cell);
    hull_add(&indices, index_width, place);
  }
  p->work += CELL_WORK * steps;
  return !hull_is_empty(&results) && narrow(p, index, hull_range(&indices, index_width)) &&
         derive(p, at, hull_range(&results, width));
}

/* Narrows two gates that are known to be equal, each by the other. */
static bool unify(Problem *p, int a, int b) {
  if (!narrow(p, a, rely_on(p, b)) || !narrow(p, b, rely_on(p, a))) return false;
  const Gate *first = &p->gates.at[a], *second = &p->gates.at[b];
  if (first->domain == NONE || second->domain == NONE || first->node->map != second->node->map) return true;
  Word *domains[] = {domain_of(p, a), domain_of(p, b)}, left = 0, differing = 0;
  for (size_t at = 0; at < domain_words(first->node->map); at++) {
    differing |= domains[0][at] ^ domains[1][at];
    left |= domains[0][at] = domains[1][at] &= domains[0][at];
  }
  if (!differing) return true;
  p->states.at[a].is_constrained = p->states.at[b].is_constrained = true;
  return left && note_smaller_domain(p, a) && note_smaller_domain(p, b);
}

static bool narrow_select(Problem *p, int at) {
  const Gate *gates = p->gates.at, *array = &gates[gates[at].args[0]];
  int index = gates[at].args[1];
  unsigned width = gates[at].width, index_width = gates[index].width;
  Range places = rely_on(p, index), written = {0};
  bool may_see_write = false;
  for (; array->op == STORE; array = &gates[array->args[0]], p->work += STORE_WORK) {
    Range place = rely_on(p, array->args[1]);
    if (!may_equal(place, places, index_width)) continue;
    bool is_hit = is_fixed(place) && is_fixed(places);
    if (is_hit && !may_see_write) return unify(p, at, array->args[2]);
    Range value = rely_on(p, array->args[2]);
    written = may_see_write ? join(written, value, width) : value;
    may_see_write = true;
    if (is_hit) return narrow(p, at, written);
    if (written.span == mask_of(width)) return true;
  }
  if (highest(places, index_width) < array->node->cell_count) {
    if (!may_see_write) return scan_table(p, at, index, array->node);
    Range cells = is_fixed(places) ? exactly(width, cell_at(array->node, places.low)) : array->node->range;
    return narrow(p, at, join(written, cells, width));
  }
  if (!may_see_write && is_fixed(places) && !p->states.at[at].reads_base) {
    p->states.at[at].reads_base = true;
    note_change(p, at);
  }
  return true;
}

bool narrow_read(Problem *p, int at) {
  const Gate *gate = &p->gates.at[at];
  return gate->op == LOOKUP ? scan_table(p, at, gate->args[0], gate->node) : narrow_select(p, at);
}

bool narrow_cells(Problem *p, int array) {
  /* The assignment is not in use meanwhile, so it holds the first reader of each cell. */
  Table *readers = &p->assignment;
  const Gate *gates = p->gates.at;
  table_clear(readers);
  for (int at = 0; at < p->read_count; at++) {
    int read = p->reads.at[at];
    if (gates[read].base != array || !p->states.at[read].reads_base) continue;
    const Word *first = table_add(readers, (Word[]){0, range_of(p, gates[read].args[1]).low}, (Word)read);
    p->reason = (Reason){0};
    if (first && (int)*first != read && !unify(p, read, (int)*first)) return false;
  }
  for (int at = gates[array].first_user; readers->count && at < gates[array + 1].first_user; at++) {
    int cell = p->users.at[at];
    const Word *first = gates[cell].op == INPUT ? table_find(readers, (Word[]){0, gates[cell].node->payload}) : NULL;
    p->reason = (Reason){0};
    if (first && !unify(p, cell, (int)*first)) return false;
  }
  p->work += CELL_WORK * ((uint64_t)p->read_count + 4 * readers->count);
  return true;
}
