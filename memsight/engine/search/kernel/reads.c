#include "reads.h"

#include "propagate.h"

enum { MOST_CELLS = 1024, CELL_WORK = 3 };

/* Keeps the values of the byte `input` for which `map`, if there is one, gives a value of `gate`. */
static bool filter_domain(Problem *p, int input, int gate, const Word *map) {
  Domain *domain = &p->domains[p->gates[input].domain];
  unsigned width = p->gates[gate].width, byte_width = p->gates[input].width;
  Facts wanted = p->facts[gate];
  Hull results = empty_hull();
  uint8_t values[BYTE_VALUES];
  int count = domain_members(domain, values), kept = 0;
  for (int at = 0; at < count; at++) {
    Word result = map ? map[values[at]] : values[at];
    if (holds(wanted, width, result)) {
      hull_add(&results, width, result);
      values[kept++] = values[at];
    } else {
      domain_remove(domain, values[at]);
    }
  }
  p->work += CELL_WORK * (uint64_t)count;
  if (!kept || !narrow(p, gate, hull_facts(&results, width))) return false;
  if (kept == count) return true;
  p->changed[input] = p->clock;
  Hull bytes = empty_hull();
  for (int at = 0; at < kept; at++) hull_add(&bytes, byte_width, values[at]);
  return narrow(p, input, hull_facts(&bytes, byte_width));
}

bool narrow_domain(Problem *p, int gate) { return filter_domain(p, gate, gate, NULL); }

/* Every index is one whose cell is known. */
static bool scan_table(Problem *p, int gate, int index, const Node *table) {
  unsigned width = p->gates[gate].width, index_width = p->gates[index].width;
  Facts wanted = p->facts[gate], places = p->facts[index];
  Word steps = steps_in(places), stride = steps ? places.span / steps : 0;
  if (steps >= MOST_CELLS) return true;
  Hull results = empty_hull(), indices = empty_hull();
  for (Word step = 0; step <= steps; step++) {
    Word place = (places.low + step * stride) & mask_of(index_width), cell = cell_at(table, place);
    if (!holds(wanted, width, cell) || !holds(places, index_width, place)) continue;
    hull_add(&results, width, cell);
    hull_add(&indices, index_width, place);
  }
  p->work += 2 * CELL_WORK * steps;
  return !hull_is_empty(&results) && narrow(p, gate, hull_facts(&results, width)) &&
         narrow(p, index, hull_facts(&indices, index_width));
}

static bool unify(Problem *p, int a, int b) { return narrow(p, a, p->facts[b]) && narrow(p, b, p->facts[a]); }

/* A read of a base array at a known index is the same as that cell, where the problem has it as an input. */
static bool read_base(Problem *p, int gate, const Node *array, Word index) {
  p->work += (uint64_t)p->input_count;
  for (int at = 0; at < p->input_count; at++) {
    const Node *cell = p->gates[p->inputs[at]].node;
    if (cell->payload == index && cell->args[0] != NONE && &p->nodes[cell->args[0]] == array)
      return unify(p, gate, p->inputs[at]);
  }
  return true;
}

static bool narrow_select(Problem *p, int gate) {
  unsigned width = p->gates[gate].width;
  int index = p->gates[gate].args[1];
  unsigned index_width = p->gates[index].width;
  Facts places = p->facts[index], written = {0};
  bool may_see_write = false;
  const Gate *array = &p->gates[p->gates[gate].args[0]];
  for (; array->op == STORE; array = &p->gates[array->args[0]], p->work += CELL_WORK) {
    Facts place = p->facts[array->args[1]], value = p->facts[array->args[2]];
    if (!may_equal(place, places, index_width)) continue;
    bool is_hit = is_fixed(place) && is_fixed(places);
    if (is_hit && !may_see_write) return unify(p, gate, array->args[2]);
    written = may_see_write ? join(written, value, width) : value;
    may_see_write = true;
    if (is_hit) return narrow(p, gate, written);
    if (written.span == mask_of(width)) return true;
  }
  Word size = array->node->cell_count;
  if (highest(places, index_width) < size) {
    if (!may_see_write) return scan_table(p, gate, index, array->node);
    return narrow(
        p, gate,
        join(written,
             is_fixed(places) ? exactly(width, cell_at(array->node, places.low)) : array->node->facts,
             width));
  }
  if (may_see_write || !is_fixed(places)) return true;
  return read_base(p, gate, array->op == TABLE ? p->gates[array->args[0]].node : array->node, places.low);
}

bool narrow_read(Problem *p, int at) {
  const Gate *gate = &p->gates[at];
  if (gate->op == MAP) return filter_domain(p, gate->args[0], at, gate->node->map);
  return gate->op == LOOKUP ? scan_table(p, at, gate->args[0], gate->node) : narrow_select(p, at);
}
