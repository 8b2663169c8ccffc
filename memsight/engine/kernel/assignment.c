#include "assignment.h"

enum { EVALUATION_WORK = 5, INPUT_WORK = 20 };

void hint(Graph *graph, Key key, Word value) {
  Word *kept = table_add(&graph->hints, key.words, value);
  if (kept) *kept = value;
}

void hint_assignment(Problem *p) {
  for (size_t at = 0; at < p->assignment.count; at++) {
    const Word *entry = table_entry(&p->assignment, at);
    hint(&p->graph, (Key){{entry[0], entry[1]}}, entry[2]);
  }
}

Word nearest_value(const Problem *p, int at, Word value) {
  const Gate *gate = &p->gates.at[at];
  Range range = range_of(p, at);
  Word mask = mask_of(gate->width), last = (range.low + range.span) & mask;
  value = (value & mask & ~range.zeros) | range.ones;
  if (!holds(range, gate->width, value))
    value = ((range.low - value) & mask) <= ((value - last) & mask) ? range.low : last;
  if (gate->domain == NONE) return value;
  const Map *own = gate->node->map;
  Word place = (value - own->first) & mask;
  return own->values[domain_next(domain_of(p, at), own, place < own->size ? place : 0)];
}

static Word input_value(Problem *p, int reader, Key key) {
  p->work += INPUT_WORK;
  const Word *value = table_find(&p->assignment, key.words);
  if (value) return *value;
  const Word *hinted = table_find(&p->graph.hints, key.words);
  Word last = hinted ? *hinted : 0, chosen = nearest_value(p, reader, last);
  /* A loop's conjuncts tend to trim a range from one end, so a value in its middle stays valid longest. */
  if (chosen != last && (uint64_t)p->root_count >= p->graph.thresholds.long_path)
    chosen = nearest_value(p, reader, range_of(p, reader).low + range_of(p, reader).span / 2);
  return table_add(&p->assignment, key.words, chosen) ? chosen : 0; /* A model's missing inputs are 0. */
}

int source_of(Problem *p, int read) {
  const Gate *gates = p->gates.at;
  Word index = p->values.at[gates[read].args[1]];
  int array = gates[read].args[0];
  for (; gates[array].op != ARRAY; array = gates[array].args[0], p->work += 4) {
    const Gate *gate = &gates[array];
    if (gate->op == STORE ? p->values.at[gate->args[1]] == index : index < gate->node->cell_count) break;
  }
  return array;
}

Word evaluate(Problem *p, int at) {
  const Gate *gate = &p->gates.at[at];
  const Word *values = p->values.at;
  if (gate->op == INPUT) return input_value(p, at, input_key(p, at));
  if (gate->op == CONST || is_array(gate->op)) return gate->node->payload;
  Word b = gate->args[1] == NONE ? 0 : values[gate->args[1]];
  if (gate->op != SELECT)
    return apply(gate->op, gate->node, gate->inner, values[gate->args[0]], b, gate->op == ITE ? values[gate->args[2]] : 0);
  const Gate *source = &p->gates.at[source_of(p, at)];
  if (source->op == ARRAY) return input_value(p, at, key_of(p, gate->base, b));
  return source->op == STORE ? values[source->args[2]] : cell_at(source->node, b);
}

int last_broken(const Problem *p) {
  for (int at = p->root_count - 1; at >= 0; at--)
    if (p->roots.at[at] != NONE && !p->values.at[p->roots.at[at]]) return p->roots.at[at];
  return NONE;
}

int try_hints(Problem *p) {
  table_clear(&p->assignment);
  for (int at = 0; at < p->count; at++) p->values.at[at] = evaluate(p, at);
  p->work += EVALUATION_WORK * (uint64_t)p->count;
  return last_broken(p);
}
