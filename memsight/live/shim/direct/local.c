/* The kernel gets each node as it is, with none of the server's simplifying. Its `unsat` rests on the same proofs
   as in the server, and each of its models is evaluated here, by code that is not its own. */
#include "local.h"

#include <stdlib.h>
#include <string.h>

#include "../../../engine/kernel/kernel.h"
#include "../evaluate.h"
#include "../settings.h"

enum { MOST_SEARCHES = 8, NO_TERM = -1 };

static const KernelOperator SAME_OPERATOR[OP_TYPE] = {
#define SAME(name) [OP_##name] = KERNEL_##name,
    SAME(CONST) SAME(NOT) SAME(EXTRACT) SAME(ZEXT) SAME(SEXT) SAME(AND) SAME(OR) SAME(XOR) SAME(ADD) SAME(SUB) SAME(MUL)
    SAME(UDIV) SAME(UREM) SAME(SDIV) SAME(SREM) SAME(SHL) SAME(LSHR) SAME(ASHR) SAME(CONCAT) SAME(EQ) SAME(ULT) SAME(SLT)
    SAME(ITE)[OP_WRITE] = KERNEL_STORE, [OP_READ] = KERNEL_SELECT, [OP_ARRAY] = KERNEL_ARRAY};

static Kernel *kernel;
static Nodes nodes_by_term; /* NULL for a term that is only a piece of a node */
static bool has_failed;     /* for want of memory */
static struct {
  uint64_t gates, work, first_turn, first_turn_per_gate;
} budgets;
static uint64_t patience; /* the work that the searches get, up to `budgets.work` */
static char *searches[MOST_SEARCHES]; /* the last to win first */
static size_t search_count;
static bool propagates;

/* The launcher lists them as " name=value". */
static uint64_t threshold(const char *name, void *list) {
  size_t length = strlen(name);
  for (const char *at = list; (at = strstr(at + 1, name));)
    if (at[-1] == ' ' && at[length] == '=') return strtoull(at + length + 1, NULL, 10);
  stop("the shim was not given the threshold %s", name);
}

static bool start(void) {
  void *list = settings.thresholds;
  budgets.gates = threshold("shim_gates", list);
  budgets.work = patience = threshold("shim_work", list);
  budgets.first_turn = threshold("first_turn_work", list);
  budgets.first_turn_per_gate = threshold("first_turn_work_per_gate", list);
  for (char *name; (name = strsep(&settings.kernel_methods, " "));)
    if (!strcmp(name, "propagate")) propagates = true;
    else if (search_count < MOST_SEARCHES) searches[search_count++] = name;
  return (kernel = kernel_new(threshold, list));
}

static int term_of(const Node *node) { return node ? (int)node->kernel_term - 1 : NO_TERM; }
static bool has_term(const Node *node) { return node->kernel_term; }

static int add(KernelTerm term) {
  int number = has_failed ? NO_TERM : kernel_add(kernel, term);
  has_failed = number == NO_TERM;
  while (!has_failed && nodes_by_term.count <= (size_t)number) nodes_add(&nodes_by_term, NULL);
  return number;
}

static KernelTerm plain(KernelOperator op, uint32_t width, int a, int b, int c) {
  return (KernelTerm){op, width, {a, b, c}, .high = width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX};
}

static KernelTerm with_cells(KernelOperator op, int operand, const Node *array) {
  const Buffer *cells = &array->array->cells;
  KernelTerm term = plain(op, 8, operand, NO_TERM, NO_TERM);
  term.cells = cells->data;
  term.cells_size = cells->size;
  term.payload = array->age; /* The kernel tells tables apart by this. */
  return term;
}

static KernelTerm read_term(const Node *array, const Node *index) {
  bool is_table = array->op == OP_ARRAY && array->array->cells.size;
  if (is_table && kernel_highest(kernel, term_of(index)) < array->array->cells.size)
    return with_cells(KERNEL_LOOKUP, term_of(index), array);
  if (is_table || array->op != OP_ARRAY || index->op != OP_CONST)
    return plain(KERNEL_SELECT, 8, term_of(array), term_of(index), NO_TERM);
  KernelTerm cell = plain(KERNEL_INPUT, 8, term_of(array), NO_TERM, NO_TERM);
  cell.payload = index->value;
  return cell;
}

static KernelTerm term_for(const Node *node) {
  Node *const *args = node->args;
  if (node->width > 64) return plain(KERNEL_OTHER, node->width, NO_TERM, NO_TERM, NO_TERM);
  if (node->op == OP_READ) return read_term(args[0], args[1]);
  if (node->op == OP_ULE || node->op == OP_SLE) { /* a ≤ b is not b < a */
    int above = add(plain(node->op == OP_ULE ? KERNEL_ULT : KERNEL_SLT, 1, term_of(args[1]), term_of(args[0]), NO_TERM));
    return plain(KERNEL_NOT, 1, above, NO_TERM, NO_TERM);
  }
  KernelTerm term = plain(SAME_OPERATOR[node->op], node->width, term_of(args[0]), term_of(args[1]), term_of(args[2]));
  if (node->op == OP_ARRAY && node->array->cells.size) return with_cells(KERNEL_TABLE, add(term), node);
  if (node->op == OP_CONST || node->op == OP_EXTRACT) term.payload = node->value;
  if (node->op == OP_CONST) term.low = term.high = node->value;
  return term;
}

static void give_node(Node *node) {
  int number = has_failed ? NO_TERM : add(term_for(node));
  node->kernel_term = has_failed ? 1 : (uint32_t)number + 1;
  if (!has_failed) nodes_by_term.items[number] = node;
}

/* Returns the number of gates, or 0 if the query is not for here. */
static uint64_t load(const Nodes *constraints, Node *formula) {
  static Buffer conjuncts;
  conjuncts.size = 0;
  int *terms = (int *)buffer_extend(&conjuncts, (constraints->count + 1) * sizeof *terms);
  for (size_t at = 0; at <= constraints->count; at++) {
    Node *root = at < constraints->count ? constraints->items[at] : formula;
    if (root->is_wide || root->depth > budgets.gates) return 0;
    node_walk(root, has_term, give_node);
    terms[at] = term_of(root);
  }
  uint64_t gates = has_failed ? 0 : (uint64_t)kernel_load(kernel, terms, (int)constraints->count + 1);
  return gates <= budgets.gates ? gates : 0;
}

static void give_hints(void) {
  size_t count;
  kernel_forget_hints(kernel);
  for (const Cell *cell = model_cells(&count); count--; cell++)
    if (has_term(cell->array)) kernel_hint(kernel, (KernelInput){(uint64_t)term_of(cell->array), cell->index, cell->value});
}

static KernelOutcome run(const char *method, uint64_t budget) { return kernel_search(kernel, method, budget, -1, -1); }
static bool is_decided(KernelOutcome outcome) { return outcome == KERNEL_SATISFIED || outcome == KERNEL_REFUTED; }

/* The searches take turns on budgets that double. The last to win has a turn however little patience is left. */
static KernelOutcome take_turns(uint64_t gates) {
  uint64_t limit = kernel_work(kernel) + patience, budget = budgets.first_turn + budgets.first_turn_per_gate * gates;
  bool is_stuck[MOST_SEARCHES] = {false};
  do {
    for (size_t at = 0; at < search_count && kernel_work(kernel) < limit; at++) {
      char *method = searches[at];
      KernelOutcome outcome = is_stuck[at] ? KERNEL_STUCK : run(method, budget);
      is_stuck[at] = outcome == KERNEL_STUCK;
      if (!is_decided(outcome)) continue;
      memmove(searches + 1, searches, at * sizeof *searches);
      searches[0] = method;
      return outcome;
    }
  } while ((budget *= 2) < patience);
  return KERNEL_UNDECIDED;
}

/* Work is wasted on a query that goes to the server after all. So patience falls unless the searches settle about
   five queries in six. */
static KernelOutcome search(uint64_t gates) {
  KernelOutcome outcome = take_turns(gates);
  patience = is_decided(outcome) ? patience + patience / 16 : patience - patience / 4;
  if (patience < budgets.first_turn) patience = budgets.first_turn;
  if (patience > budgets.work) patience = budgets.work;
  return outcome;
}

/* Cells past the end of a constant array have no node, and stay 0 as in the server's models. */
static bool take_model(const Nodes *constraints, Node *formula) {
  size_t count;
  model_clear();
  for (const KernelInput *input = kernel_model(kernel, &count); count--; input++) {
    const Node *array = nodes_by_term.items[input->holder];
    if (array && input->value) model_put((Cell){array, (uint32_t)input->index, (unsigned char)input->value});
  }
  for (size_t at = 0; at < constraints->count; at++)
    if (!value_of(constraints->items[at])) return false;
  return value_of(formula);
}

Status local_solve(const Nodes *constraints, Node *formula, Buffer *core) {
  if (!settings.thresholds || has_failed || (!kernel && !start())) return UNKNOWN;
  uint64_t gates = load(constraints, formula);
  if (!gates) return UNKNOWN;
  give_hints();
  KernelOutcome outcome = propagates ? run("propagate", 0) : KERNEL_UNDECIDED;
  if (!is_decided(outcome)) outcome = search(gates);
  if (outcome == KERNEL_SATISFIED) return take_model(constraints, formula) ? SAT : UNKNOWN;
  if (outcome != KERNEL_REFUTED) return UNKNOWN;
  for (uint32_t at = 0; at < constraints->count; at++)
    if (kernel_blames(kernel, (int)at)) buffer_add_word(core, at);
  return UNSAT;
}

size_t local_bytes(void) { return kernel ? kernel_bytes(kernel) : 0; }

void local_forget(void) {
  kernel_free(kernel);
  kernel = NULL;
  nodes_by_term.count = 0;
  has_failed = false;
}
