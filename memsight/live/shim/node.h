/* Interned, reference-counted terms. A handle that KLEE holds is one reference. */
#pragma once
#include "buffer.h"

/* The numbers are those of the protocol (docs/server.md). */
typedef enum {
  OP_CONST,
  OP_ARRAY,
  OP_NOT,
  OP_EXTRACT,
  OP_SEXT,
  OP_AND,
  OP_OR,
  OP_XOR,
  OP_ADD,
  OP_SUB,
  OP_MUL,
  OP_UDIV,
  OP_UREM,
  OP_SDIV,
  OP_SREM,
  OP_CONCAT,
  OP_EQ,
  OP_ULT,
  OP_ULE,
  OP_SLT,
  OP_SLE,
  OP_ITE,
  OP_READ,
  OP_WRITE,
  OP_ZEXT,
  OP_SHL,
  OP_LSHR,
  OP_ASHR,
  OP_TYPE /* never sent */
} Op;

enum { BOOL = 0 }; /* the width of a formula, which solvers tell from a vector of one bit */

enum { WIDEST = 128 }; /* bits that can be evaluated */
typedef unsigned __int128 Value;

typedef struct {
  char *name;
  uint32_t size, first_bit; /* set only by direct/: its cells, and the input bit of cell 0 */
  Buffer cells; /* the contents of a constant array, from index 0 */
} Array;

typedef struct Node {
  struct Node *args[3];
  /* These are for direct/substitute.c, and stand first so that its walks touch little memory. */
  uint64_t age;       /* It rises with each node that is made. */
  uint64_t read_bits; /* a hashed bit for each read in it, but for those in writes */
  uint64_t walked_in; /* the number of the walk that made `substituted` of it */
  struct Node *substituted;
  uint32_t fact_place;
  Op op;
  struct KleeExpr *expr; /* one of KLEE's that it stands for, if there is one */
  struct Node *folded;   /* what KLEE makes of this operator with these operands, once that is known */
  struct Node *next;     /* in its bucket */
  Array *array;      /* of OP_ARRAY */
  uint64_t value;    /* of OP_CONST; the lowest bit of OP_EXTRACT; for others, a mark that keeps equal nodes apart */
  size_t references;
  uint32_t width;
  uint32_t number; /* from 1, once the server has it */
  uint32_t kernel_term; /* from 1, once direct/local.c has given it to the kernel */
  uint32_t depth;
  uint32_t label;  /* from 1, while it is being printed */
  bool is_wide;   /* It or a node below it has more than WIDEST bits. */
  bool is_ground; /* It is a constant or an array, or only writes constants, and so needs no evaluating. */
  bool is_held;   /* by direct/held.c */
  uint64_t evaluated_at; /* the `model_version` at which `result` was computed */
  Value result;
  const struct Inputs *inputs; /* see direct/notes.h */
  struct Formula *formula;
} Node;

/* These return a new reference. Unused arguments are NULL. */
Node *node_make(Op op, uint32_t width, Node *a, Node *b, Node *c, uint64_t value);
Node *node_constant(uint32_t width, uint64_t value);
Node *node_array(const char *name);
Node *node_retain(Node *node);
void node_release(Node *node);

/* Turns a write to the next cell of an array that nothing else can see into a longer constant array. */
void node_absorb_base(Node *write);

typedef struct {
  Node **items;
  size_t count, capacity;
} Nodes;

void nodes_add(Nodes *nodes, Node *node);
void nodes_release(Nodes *nodes); /* each of them, which leaves the list empty */

/* Visits what is not `done` under `root`, arguments first. A visit must make its node done. */
static inline void node_walk(Node *root, bool (*done)(const Node *), void (*visit)(Node *)) {
  static Nodes path;
  if (!done(root)) nodes_add(&path, root);
  while (path.count) {
    Node *node = path.items[path.count - 1];
    int at = 0;
    while (at < 3 && node->args[at] && done(node->args[at])) at++;
    if (at < 3 && node->args[at]) {
      nodes_add(&path, node->args[at]);
    } else {
      path.count--;
      visit(node);
    }
  }
}
