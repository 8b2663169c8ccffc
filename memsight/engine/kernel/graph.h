/* The kernel's copy of a session's simplified terms. */
#pragma once
#include "thresholds.h"
#include "memory.h"
#include "table.h"

typedef struct {
  Thresholds thresholds;
  ARRAY_OF(Node) nodes;
  size_t count, map_bytes;
  Table maps;  /* by how each was made, so that the same function of another pivot costs nothing */
  Table hints; /* for a base array or a variable, and an index, the value that is tried first */
} Graph;

Graph graph_new(Thresholds thresholds);

/* Returns the node's number, or NONE if there is no memory for it. Numbers rise, but may skip some. */
int graph_add(Graph *graph, Node node);
void graph_free(Graph *graph);
