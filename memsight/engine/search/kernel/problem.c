#include "problem.h"

#include <stdlib.h>

enum { MOST_GATES = 20000 };

static int arity(const Node *node) {
  if (node->op == INPUT) return 0; /* A cell's array is no operand. */
  return (node->args[0] != NONE) + (node->args[1] != NONE) + (node->args[2] != NONE);
}

static void add_input(Problem *p, Gate *gate) {
  p->inputs[p->input_count++] = p->count;
  if (gate->width > 8) return;
  gate->domain = p->domain_count++;
  for (unsigned at = 0; at < BYTE_VALUES / 64; at++) {
    unsigned values = 1u << gate->width;
    p->domains[gate->domain].bits[at] = values > 64 * at ? mask_of(values - 64 * at) : 0;
  }
}

static void add_gate(Problem *p, Graph *graph, Node *node) {
  Gate *gate = &p->gates[p->count];
  *gate = (Gate){node->op, node->width, 0, {NONE, NONE, NONE}, NONE, node};
  for (int at = arity(node) - 1; at >= 0; at--) {
    gate->args[at] = graph->nodes[node->args[at]].gate;
    gate->inner = graph->nodes[node->args[at]].width;
  }
  if (node->op == INPUT) add_input(p, gate);
  node->seen = p->number;
  node->gate = p->count++;
}

/* For one more gate. */
static bool make_room(Problem *p) {
  return RESERVE(p->gates, p->room.gates, p->count + 1) && RESERVE(p->facts, p->room.facts, p->count + 1) &&
         RESERVE(p->values, p->room.values, p->count + 1) &&
         RESERVE(p->entries, p->room.entries, p->count + 1) &&
         RESERVE(p->changed, p->room.changed, p->count + 1) &&
         RESERVE(p->inputs, p->room.inputs, p->input_count + 1) &&
         RESERVE(p->domains, p->room.domains, p->domain_count + 1);
}

static bool add_cone(Problem *p, Graph *graph, int root) {
  int depth = 0;
  if (graph->nodes[root].seen != p->number) p->stack[depth++] = root;
  while (depth) {
    Node *node = &graph->nodes[p->stack[depth - 1]];
    int at = 0, count = arity(node);
    while (at < count && graph->nodes[node->args[at]].seen == p->number) at++;
    if (depth + p->count >= MOST_GATES) return false;
    if (at < count) {
      p->stack[depth++] = node->args[at];
    } else {
      if (!make_room(p)) return false;
      add_gate(p, graph, node);
      depth--;
    }
  }
  return true;
}

bool problem_load(Problem *p, Graph *graph, const int *conjuncts, int count) {
  p->number++;
  p->nodes = graph->nodes;
  p->count = p->root_count = p->domain_count = p->input_count = 0;
  p->is_partial = false;
  if (!RESERVE(p->stack, p->room.stack, MOST_GATES + 1) || !RESERVE(p->roots, p->room.roots, count))
    return false;
  for (int at = 0; at < count; at++) {
    if (graph->nodes[conjuncts[at]].op == OTHER) p->is_partial = true;
    else if (!add_cone(p, graph, conjuncts[at])) return false;
    else p->roots[p->root_count++] = graph->nodes[conjuncts[at]].gate;
  }
  p->clock = 1;
  for (int at = 0; at < p->count; at++) {
    p->facts[at] = p->gates[at].node->facts;
    p->changed[at] = 0;
  }
  return p->root_count > 0;
}

void problem_free(Problem *p) {
  void *arrays[] = {p->gates,  p->roots,   p->inputs,  p->facts, p->domains,
                    p->values, p->entries, p->changed, p->stack};
  for (size_t at = 0; at < sizeof arrays / sizeof *arrays; at++) free(arrays[at]);
}

static Word preferred_value(const Problem *p, int at) {
  const Gate *gate = &p->gates[at];
  Word hint = gate->node->hint;
  if (gate->domain == NONE) {
    Facts facts = p->facts[at];
    Word fitted = (hint & ~facts.zeros) | facts.ones;
    return holds(facts, gate->width, fitted) ? fitted : facts.low;
  }
  const Domain *domain = &p->domains[gate->domain];
  if (domain_has(domain, hint)) return hint;
  uint8_t values[BYTE_VALUES];
  return domain_members(domain, values) ? values[0] : 0;
}

static Word read_array(Problem *p, int read) {
  Word index = p->values[p->gates[read].args[1]];
  const Gate *array = &p->gates[p->gates[read].args[0]];
  for (; array->op != ARRAY; array = &p->gates[array->args[0]], p->work += 2) {
    if (array->op == STORE && p->values[array->args[1]] == index) return p->values[array->args[2]];
    if (array->op == TABLE && index < array->node->cell_count) return cell_at(array->node, index);
  }
  p->work += (uint64_t)p->entry_count;
  for (int at = 0; at < p->entry_count; at++)
    if (p->entries[at].array == array->node && p->entries[at].index == index) return p->entries[at].value;
  p->entries[p->entry_count] = (Entry){array->node, index, preferred_value(p, read), p->gates[read].node};
  return p->entries[p->entry_count++].value;
}

int problem_try(Problem *p) {
  Word *values = p->values;
  p->entry_count = 0;
  for (int at = 0; at < p->input_count; at++) {
    Node *node = p->gates[p->inputs[at]].node;
    Node *array = node->args[0] == NONE ? NULL : &p->nodes[node->args[0]];
    values[p->inputs[at]] = preferred_value(p, p->inputs[at]);
    p->entries[p->entry_count++] = (Entry){array, node->payload, values[p->inputs[at]], node};
  }
  for (int at = 0; at < p->count; at++) {
    const Gate *gate = &p->gates[at];
    Word operands[3] = {0};
    if (gate->op == INPUT || is_array(gate->op)) continue;
    if (gate->op == SELECT) {
      values[at] = read_array(p, at);
      continue;
    }
    for (int arg = 0; arg < 3 && gate->args[arg] != NONE; arg++) operands[arg] = values[gate->args[arg]];
    values[at] = apply(gate->op, gate->node, gate->inner, operands[0], operands[1], operands[2]);
  }
  p->work += 6 * (uint64_t)p->count;
  for (int at = p->root_count - 1; at >= 0; at--)
    if (!values[p->roots[at]]) return p->roots[at];
  for (int at = 0; at < p->entry_count; at++) p->entries[at].reader->hint = p->entries[at].value;
  return NONE;
}

uint64_t problem_weight(const Problem *p) {
  uint64_t weight = 0;
  for (int at = 0; at < p->count; at++) {
    const Gate *gate = &p->gates[at];
    Op op = gate->op;
    if (op == MUL || op == UDIV || op == UREM || op == SDIV || op == SREM)
      weight += gate->width * gate->width;
    else if (op == LOOKUP) weight += gate->node->cell_count;
    else if (op == SELECT) weight += greatest(p->gates[gate->args[0]].node->cell_count, BYTE_VALUES);
    else if (op != CONST) weight += greatest(gate->width, gate->inner);
  }
  return weight;
}
