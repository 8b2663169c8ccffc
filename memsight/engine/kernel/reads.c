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

/* A scan looks at each cell that a read may see, and collects the values of those that fit the read's range. */
typedef struct {
  int read, index;
  Range wanted, places; /* the read's range and the index's */
  const Node *table;
  const int *written; /* NULL, or for each step of `places`, the gate whose value was written there, or NONE */
  Hull constants;     /* of the cells that have one value */
  Range others;       /* of the rest */
  bool has_others;
} Scan;

static Word step_of(Range places, unsigned width, Word place) {
  return is_fixed(places) ? 0 : ((place - places.low) & mask_of(width)) >> known_low_bits(places);
}

/* Whether the index may be `place`. If so, the cell's values are noted. */
static inline bool scan_cell(Problem *p, Scan *scan, Word place) {
  const Gate *read = &p->gates.at[scan->read];
  unsigned index_width = p->gates.at[scan->index].width;
  if (!holds(scan->places, index_width, place)) return false;
  int writer = scan->written ? scan->written[step_of(scan->places, index_width, place)] : NONE;
  bool is_in_table = read->op == LOOKUP || place < scan->table->cell_count;
  Range cell = is_in_table ? exactly(read->width, cell_at(scan->table, place)) : anything(read->width);
  if (writer != NONE) cell = rely_on(p, writer);
  if (!is_fixed(cell)) {
    if (!may_equal(cell, scan->wanted, read->width)) return false;
    scan->others = scan->has_others ? join(scan->others, cell, read->width) : cell;
    return scan->has_others = true;
  }
  if (!holds(scan->wanted, read->width, cell.low)) return false;
  if (read->domain != NONE && !domain_holds(domain_of(p, scan->read), read->node->map, cell.low)) return false;
  hull_add(&scan->constants, read->width, cell.low);
  return true;
}

/* For an index that is a pivot or a map of one. It takes the places that do not fit out of the pivot's domain. */
static bool scan_domain(Problem *p, Scan *scan, int pivot) {
  const Map *map = p->gates.at[scan->index].node->map;
  Word *domain = domain_of(p, pivot), left = 0, dropped = 0;
  rely_on(p, pivot);
  for (size_t at = 0; at < domain_words(map); left |= domain[at++])
    for (Word bits = domain[at]; bits; bits &= bits - 1, p->work += CELL_WORK)
      if (!scan_cell(p, scan, map->values[64 * at + (size_t)__builtin_ctzll(bits)]))
        domain[at] ^= dropped = bits & -bits;
  if (!left || !dropped) return left;
  p->states.at[pivot].is_constrained = true;
  set_add(p->to_spread, pivot);
  return note_smaller_domain(p, pivot);
}

static bool scan_range(Problem *p, Scan *scan) {
  unsigned width = p->gates.at[scan->index].width;
  Word steps = steps_in(scan->places), stride = steps ? scan->places.span / steps : 0;
  Hull indices = empty_hull();
  for (Word step = 0; step <= steps; step++) {
    Word place = (scan->places.low + step * stride) & mask_of(width);
    if (scan_cell(p, scan, place)) hull_add(&indices, width, place);
  }
  p->work += CELL_WORK * steps;
  return !hull_is_empty(&indices) && narrow(p, scan->index, hull_range(&indices, width));
}

static bool may_scan(const Problem *p, int index) {
  return steps_in(range_of(p, index)) < p->graph.thresholds.scanned_cells;
}

/* Narrows a read and its index to the cells that fit both. */
static bool scan_cells(Problem *p, int read, int index, const Node *table, const int *written) {
  const Gate *gate = &p->gates.at[index];
  int pivot = gate->op == MAP ? gate->args[0] : gate->domain != NONE ? index : NONE;
  if (pivot == NONE && !may_scan(p, index)) return true;
  Scan scan = {read, index, rely_on(p, read), rely_on(p, index), table, written, empty_hull()};
  if (!(pivot == NONE ? scan_range(p, &scan) : scan_domain(p, &scan, pivot))) return false;
  unsigned width = p->gates.at[read].width;
  if (hull_is_empty(&scan.constants)) return derive(p, read, scan.others);
  Range constants = hull_range(&scan.constants, width);
  return derive(p, read, scan.has_others ? join(constants, scan.others, width) : constants);
}

/* Fills `p->written` for a read whose index has few values. Returns the array beneath the writes, or NULL if one that
   the read may see has an unknown index. */
static const Gate *list_writes(Problem *p, int read) {
  const Gate *gates = p->gates.at, *array = &gates[gates[read].args[0]];
  int index = gates[read].args[1];
  unsigned width = gates[index].width;
  Range places = rely_on(p, index);
  if (!may_scan(p, index) || !RESERVE(p->written, steps_in(places) + 1)) return NULL;
  for (Word step = 0; step <= steps_in(places); step++) p->written.at[step] = NONE;
  for (; array->op == STORE; array = &gates[array->args[0]], p->work += STORE_WORK) {
    Range place = rely_on(p, array->args[1]);
    if (!may_equal(place, places, width)) continue;
    if (!is_fixed(place)) return NULL;
    int *writer = &p->written.at[step_of(places, width, place.low)];
    if (*writer == NONE) *writer = array->args[2]; /* The newest write comes first. */
  }
  return array;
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
    const Gate *beneath = is_fixed(place) && !may_see_write ? list_writes(p, at) : NULL;
    if (beneath) return scan_cells(p, at, index, beneath->node, p->written.at);
    Range value = rely_on(p, array->args[2]);
    written = may_see_write ? join(written, value, width) : value;
    may_see_write = true;
    if (is_hit) return narrow(p, at, written);
    if (written.span == mask_of(width)) return true;
  }
  if (highest(places, index_width) < array->node->cell_count) {
    if (!may_see_write) return scan_cells(p, at, index, array->node, NULL);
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
  return gate->op == LOOKUP ? scan_cells(p, at, gate->args[0], gate->node, NULL) : narrow_select(p, at);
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
