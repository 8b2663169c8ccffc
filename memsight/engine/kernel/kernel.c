#include "kernel.h"

#include "assignment.h"
#include "branch.h"
#include "order.h"
#include "propagate.h"
#include "repair.h"
#include "sweep.h"

_Static_assert((int)KERNEL_SATISFIED == SATISFIED && (int)KERNEL_REFUTED == REFUTED && (int)KERNEL_STUCK == STUCK, "");

struct Kernel {
  Problem problem;
  Outcome loaded; /* UNDECIDED while there is a problem to search */
};

Kernel *kernel_new(uint64_t (*threshold)(const char *name, void *source), void *source) {
#define ASK_FOR(name) .name = threshold(#name, source),
  Thresholds thresholds = {THRESHOLDS(ASK_FOR)};
  thresholds.pivot_values = least(thresholds.pivot_values, 64 * MOST_DOMAIN_WORDS);
  Kernel *self = malloc(sizeof *self);
  if (self) *self = (Kernel){{.graph = graph_new(thresholds), .assignment.key_words = 2}, STUCK};
  return self;
}

void kernel_free(Kernel *self) {
  if (self) problem_free(&self->problem);
  free(self);
}

int kernel_add(Kernel *self, KernelTerm term) {
  Node node = {.op = (Op)term.op, .width = term.width, .payload = term.payload};
  memcpy(node.args, term.args, sizeof node.args);
  if (node.op != OTHER) {
    node.range = anything(node.width);
    meet(&node.range, (Range){term.low, term.high - term.low, term.zeros, term.ones}, node.width);
    node.cells = term.cells;
    node.cell_count = term.cells_size / (node.width <= 8 ? 1 : sizeof(Word));
  }
  self->loaded = STUCK; /* The nodes may move. */
  return graph_add(&self->problem.graph, node);
}

uint64_t kernel_highest(const Kernel *self, int term) {
  const Node *node = &self->problem.graph.nodes.at[term];
  return node->op == OTHER ? UINT64_MAX : highest(node->range, node->width);
}

void kernel_hint(Kernel *self, KernelInput input) {
  hint(&self->problem.graph, (Key){{input.holder, input.index}}, input.value);
}

void kernel_forget_hints(Kernel *self) { table_clear(&self->problem.graph.hints); }

int kernel_load(Kernel *self, const int *conjuncts, int count) {
  bool fits = problem_load(&self->problem, conjuncts, count);
  self->loaded = !fits ? STUCK : assert_conjuncts(&self->problem) ? UNDECIDED : REFUTED;
  return fits ? self->problem.count : 0;
}

static Outcome propagate_and_try(Problem *p, uint64_t budget) {
  (void)budget;
  if (!propagate(p)) return REFUTED;
  if (try_hints(p) == NONE) return SATISFIED;
  return has_order_conflict(p) ? REFUTED : STUCK;
}

KernelOutcome kernel_search(Kernel *self, const char *method, uint64_t budget, int rival, int other_rival) {
  static const struct {
    const char *name;
    Outcome (*run)(Problem *, uint64_t);
  } METHODS[] = {{"propagate", propagate_and_try}, {"repair", repair}, {"branch", branch}, {"sweep", sweep}};
  if (self->loaded != UNDECIDED) return (KernelOutcome)self->loaded;
  self->problem.rivals[0] = rival;
  self->problem.rivals[1] = other_rival;
  for (size_t at = 0; at < sizeof METHODS / sizeof *METHODS; at++)
    if (!strcmp(method, METHODS[at].name)) return (KernelOutcome)METHODS[at].run(&self->problem, budget);
  return KERNEL_STUCK;
}

const KernelInput *kernel_model(Kernel *self, size_t *count) {
  hint_assignment(&self->problem);
  *count = self->problem.assignment.count;
  return (const KernelInput *)self->problem.assignment.entries; /* Each is a key of two words, and a value. */
}

bool kernel_is_partial(const Kernel *self) { return self->problem.is_partial; }

bool kernel_blames(const Kernel *self, int conjunct) {
  return self->problem.reason.conjuncts & conjunct_bit(&self->problem, conjunct);
}

uint64_t kernel_work(const Kernel *self) { return self->problem.work; }

size_t kernel_bytes(const Kernel *self) {
  const Graph *graph = &self->problem.graph;
  return graph->count * sizeof(Node) + graph->map_bytes + table_bytes(&graph->hints);
}
