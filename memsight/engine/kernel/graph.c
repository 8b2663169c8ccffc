#include "graph.h"

#include "forward.h"

/* A map's key is its operator and width, its payload, and for each operand a constant or a map. */
enum { MAP_KEY_WORDS = 5 };

Graph graph_new(Thresholds thresholds) {
  return (Graph){.thresholds = thresholds, .maps.key_words = MAP_KEY_WORDS, .hints.key_words = 2};
}

void graph_free(Graph *graph) {
  for (size_t at = 0; at < graph->maps.count; at++) {
    Map *map = (Map *)(uintptr_t)table_entry(&graph->maps, at)[MAP_KEY_WORDS];
    free(map->planes);
    free(map);
  }
  table_free(&graph->maps);
  table_free(&graph->hints);
  free(graph->nodes.at);
}

static Map *known_map(const Graph *graph, const Word *key) {
  const Word *found = table_find(&graph->maps, key);
  return found ? (Map *)(uintptr_t)*found : NULL;
}

/* The caller writes the map's values, and then calls `describe`. NULL if there is no memory. */
static Map *new_map(Graph *graph, const Word *key, const Node *pivot, unsigned width) {
  size_t size = pivot->range.span + 1, bytes = sizeof(Map) + size * sizeof(Word);
  Map *map = malloc(bytes);
  if (!map || !table_add(&graph->maps, key, (uintptr_t)map)) return free(map), NULL;
  *map = (Map){.first = pivot->range.low, .pivot_mask = mask_of(pivot->width), .size = size, .width = width};
  graph->map_bytes += bytes;
  return map;
}

static Map *describe(Map *map) {
  Hull hull = empty_hull();
  for (Word place = 0; place < map->size; place++) hull_add(&hull, map->width, map->values[place]);
  map->varying = hull.some ^ hull.every;
  map->ones = hull.every;
  map->range = hull_range(&hull, map->width);
  return map;
}

static Map *own_map(Graph *graph, const Node *pivot) {
  Word key[MAP_KEY_WORDS] = {MAP, pivot->width, pivot->range.low, pivot->range.span};
  Map *map = known_map(graph, key);
  if (map || !(map = new_map(graph, key, pivot, pivot->width))) return map;
  for (Word place = 0; place < map->size; place++) map->values[place] = (map->first + place) & map->pivot_mask;
  return describe(map);
}

/* Of a node whose operands are constants, the pivot or maps of it. */
static Map *map_of(Graph *graph, const Node *node, const Node *pivot) {
  unsigned inner = graph->nodes.at[node->args[0]].width;
  Word key[MAP_KEY_WORDS] = {node->op | node->width << 8 | inner << 16, node->payload};
  const Word *columns[3] = {key, key, key};
  Word steps[3] = {0};
  for (int at = 0; at < 3 && node->args[at] != NONE; at++) {
    const Node *arg = &graph->nodes.at[node->args[at]];
    steps[at] = arg->op != CONST;
    columns[at] = steps[at] ? arg->map->values : &arg->payload;
    key[0] |= steps[at] << (24 + at);
    key[2 + at] = steps[at] ? (uintptr_t)arg->map : arg->payload;
  }
  Map *map = known_map(graph, key);
  if (map || !(map = new_map(graph, key, pivot, node->width))) return map;
  for (Word place = 0; place < map->size; place++)
    map->values[place] = apply(node->op, node, inner, columns[0][place * steps[0]], columns[1][place * steps[1]],
                               columns[2][place * steps[2]]);
  return describe(map);
}

/* The one term with few values that the node is a function of, or NONE. */
static int pivot_of(const Graph *graph, const Node *node) {
  int pivot = NONE;
  for (int at = 0; at < 3 && node->args[at] != NONE; at++) {
    const Node *arg = &graph->nodes.at[node->args[at]];
    int source = arg->op == MAP ? arg->args[0] : node->args[at];
    if (arg->op == CONST) continue;
    if (pivot != NONE && source != pivot) return NONE;
    pivot = source;
  }
  if (pivot == NONE) return NONE;
  const Node *source = &graph->nodes.at[pivot];
  bool range_is_exact = source->range.span < 2; /* A domain would say no more. */
  return !range_is_exact && source->range.span < graph->thresholds.pivot_values ? pivot : NONE;
}

/* Makes it a MAP if it can be one, and narrows its range by its operands'. */
static void analyse(Graph *graph, Node *node) {
  Node *nodes = graph->nodes.at;
  int number = pivot_of(graph, node);
  if (number != NONE) {
    Node *pivot = &nodes[number];
    if (!pivot->map) pivot->map = own_map(graph, pivot);
    node->map = pivot->map ? map_of(graph, node, pivot) : NULL;
  }
  if (node->map) {
    *node = (Node){MAP, node->width, node->depth, {number, NONE, NONE}, .range = node->range, .map = node->map};
    meet(&node->range, node->map->range, node->width);
  } else if (node->op != LOOKUP) {
    Range ranges[3] = {{0}};
    for (int at = 0; at < 3 && node->args[at] != NONE; at++) ranges[at] = nodes[node->args[at]].range;
    meet(&node->range, forward(node, nodes[node->args[0]].width, ranges[0], ranges[1], ranges[2]), node->width);
  }
}

/* Sets `shifted` and `shifts` of a node that is an OR of right shifts of one other node. For any other,
   `shifts` is left 0. */
static void note_shifts(const Graph *graph, Node *node) {
  const Node *a = &graph->nodes.at[node->args[0]], *b = node->args[1] == NONE ? a : &graph->nodes.at[node->args[1]];
  Word shifts = 0;
  if (node->op == ZEXT || (node->op == OR && a->shifted == b->shifted)) shifts = a->shifts | b->shifts;
  if (node->op == LSHR && b->op == CONST && b->payload < node->width) shifts = a->shifts << b->payload;
  if (node->op == EXTRACT && bit_length(highest(a->range, a->width)) <= node->payload + node->width)
    shifts = a->shifts << node->payload;
  node->shifted = a->shifted;
  node->shifts = shifts;
}

static bool is_smeared(const Graph *graph, const Node *node) {
  if (node->op != OR || !node->shifts) return false;
  const Node *source = &graph->nodes.at[node->shifted];
  return !(mask_of(bit_length(highest(source->range, source->width))) & ~node->shifts);
}

/* `x | x >> 1 | x >> 2 | …` sets every bit below the highest 1. That is how C rounds up to a power of two, and
   how LLVM counts leading zeros. It becomes ~(~0 << LENGTH(x)). A length has few values, so this and whatever is
   computed from it become MAPs. */
static Node by_length(Graph *graph, const Node *node) {
  unsigned width = node->width;
  Range ones = exactly(width, mask_of(width));
  int all = graph_add(graph, (Node){CONST, width, 0, {NONE, NONE, NONE}, ones.low, ones});
  int length = graph_add(graph, (Node){LENGTH, width, 0, {node->shifted, NONE, NONE}, 0, anything(width)});
  int high_bits = graph_add(graph, (Node){SHL, width, 0, {all, length, NONE}, 0, anything(width)});
  return (Node){NOT, width, 0, {high_bits, NONE, NONE}, 0, node->range};
}

int graph_add(Graph *graph, Node node) {
  if (!RESERVE(graph->nodes, graph->count + 1)) return NONE;
  for (int at = 0; at < 3 && node.args[at] != NONE; at++) {
    const Node *arg = &graph->nodes.at[node.args[at]];
    if (arg->op == OTHER) node.op = OTHER;
    if (arg->depth >= node.depth && node.op != INPUT) node.depth = arg->depth + 1;
  }
  if (NOT <= node.op && node.op <= ITE) {
    analyse(graph, &node);
    note_shifts(graph, &node);
  }
  /* With room for the four nodes, none of those calls can fail. */
  if (is_smeared(graph, &node) && RESERVE(graph->nodes, graph->count + 4))
    return graph_add(graph, by_length(graph, &node));
  if (!node.shifts) node.shifted = (int)graph->count, node.shifts = 1;
  graph->nodes.at[graph->count] = node;
  return (int)graph->count++;
}
