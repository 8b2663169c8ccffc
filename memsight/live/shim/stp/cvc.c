#include "cvc.h"

#include <ctype.h>
#include <string.h>

/* In a form, 0 to 2 after a dollar sign are the arguments, w is the width, and h and l an extract's bits. */
static const char *const FORMS[OP_TYPE] = {
    [OP_NOT] = "~$0",
    [OP_EXTRACT] = "$0[$h:$l]",
    [OP_SEXT] = "BVSX($0, $w)",
    [OP_AND] = "$0 & $1",
    [OP_OR] = "$0 | $1",
    [OP_XOR] = "BVXOR($0, $1)",
    [OP_CONCAT] = "$0 @ $1",
    [OP_READ] = "$0[$1]",
    [OP_WRITE] = "$0 WITH [$1] := $2",
    [OP_EQ] = "$0 = $1",
    [OP_ULT] = "BVLT($0, $1)",
    [OP_ULE] = "BVLE($0, $1)",
    [OP_SLT] = "SBVLT($0, $1)",
    [OP_SLE] = "SBVLE($0, $1)",
    [OP_ITE] = "IF $0 THEN $1 ELSE $2 ENDIF",
    [OP_ADD] = "BVPLUS($w, $0, $1)",
    [OP_SUB] = "BVSUB($w, $0, $1)",
    [OP_MUL] = "BVMULT($w, $0, $1)",
    [OP_UDIV] = "BVDIV($w, $0, $1)",
    [OP_UREM] = "BVMOD($w, $0, $1)",
    [OP_SDIV] = "SBVDIV($w, $0, $1)",
    [OP_SREM] = "SBVREM($w, $0, $1)",
};
static const char *const BOOLEAN_FORMS[OP_TYPE] = {
    [OP_NOT] = "NOT $0", [OP_AND] = "$0 AND $1", [OP_OR] = "$0 OR $1", [OP_EQ] = "$0 <=> $1"};

static Buffer text;
static Nodes labelled;

static bool is_labelled(const Node *node) { return node->label || node->op == OP_CONST; }

static void label(Node *node) {
  nodes_add(&labelled, node);
  node->label = (uint32_t)labelled.count;
}

static void drop_labels(void) {
  while (labelled.count) labelled.items[--labelled.count]->label = 0;
}

/* KLEE ends each name with a number of its own, so names stay distinct, and unlike any keyword or label. */
static void print_name(const char *name) {
  if (!isalpha((unsigned char)*name)) buffer_print(&text, "a");
  for (; *name; name++) *buffer_extend(&text, 1) = *name > 0 && isalnum(*name) ? (unsigned char)*name : '_';
}

static void print_operand(const Node *node) {
  if (node->op == OP_ARRAY) {
    print_name(node->array->name);
  } else if (node->op != OP_CONST) {
    buffer_print(&text, "t%ux", node->label);
  } else if (node->width == BOOL) {
    buffer_print(&text, node->value ? "TRUE" : "FALSE");
  } else {
    uint32_t step = node->width % 4 ? 1 : 4;
    buffer_print(&text, step == 1 ? "0bin" : "0hex");
    for (uint32_t bit = node->width; bit;) {
      bit -= step;
      buffer_add(&text, &"0123456789ABCDEF"[bit < 64 ? (node->value >> bit) & ((1u << step) - 1) : 0], 1);
    }
  }
}

static void declare(Node *node) {
  label(node);
  if (node->op != OP_ARRAY) return;
  print_operand(node);
  buffer_print(&text, " : ARRAY BITVECTOR(32) OF BITVECTOR(8);\n");
}

static void assert_cells(const Node *array) {
  for (size_t index = 0; index < array->array->cells.size; index++) {
    buffer_print(&text, "ASSERT(");
    print_operand(array);
    buffer_print(&text, "[0hex%08zX] = 0hex%02X);\n", index, array->array->cells.data[index]);
  }
}

static void define(Node *node) {
  label(node);
  if (node->op == OP_ARRAY) return;
  bool boolean = node->args[0]->width == BOOL && BOOLEAN_FORMS[node->op];
  buffer_print(&text, "  LET t%ux = (", node->label);
  for (const char *form = (boolean ? BOOLEAN_FORMS : FORMS)[node->op]; *form; form++) {
    if (*form != '$') buffer_add(&text, form, 1);
    else if (isdigit(*++form)) print_operand(node->args[*form - '0']);
    else if (*form == 'w') buffer_print(&text, "%u", node->width);
    else buffer_print(&text, "%u", (uint32_t)node->value + (*form == 'h' ? node->width - 1 : 0));
  }
  buffer_print(&text, ") IN\n");
}

static void print_command(const char *command, Node *formula) {
  buffer_print(&text, "%s(\n", command);
  node_walk(formula, is_labelled, define);
  buffer_print(&text, "  ");
  print_operand(formula);
  buffer_print(&text, ");\n");
  drop_labels();
}

Buffer cvc_print(Query query) {
  const Nodes *constraints = query.constraints;
  text = (Buffer){0};
  for (size_t at = 0; at < constraints->count; at++) node_walk(constraints->items[at], is_labelled, declare);
  node_walk(query.goal, is_labelled, declare);
  for (size_t at = 0; at < labelled.count; at++)
    if (labelled.items[at]->op == OP_ARRAY) assert_cells(labelled.items[at]);
  drop_labels();
  for (size_t at = 0; at < constraints->count; at++) print_command("ASSERT", constraints->items[at]);
  print_command("QUERY", query.goal);
  return text;
}
