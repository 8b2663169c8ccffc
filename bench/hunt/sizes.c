/* Linked into the program under test, which calls `__hunt_split` before each allocation. KLEE fixes a symbolic
   size to one value and drops the others. So we fork first, and KLEE fixes one value on each path. A seed goes
   on with its own size. */
typedef unsigned long size_t;
unsigned klee_is_symbolic(size_t);
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t);

enum { LARGEST = 1 << 20 }; /* A size that can be larger has no limit that is worth trying. */

/* See the shim's direct/hunt.c. Volatile, or --optimize would fold the branch in `can_be` away. */
static const volatile size_t QUESTION = 0x4d656d5369676874;
static const volatile int yes = 1;

/* It does not fork. The complements keep KLEE from folding a comparison that is already on the path. */
static int can_be(size_t size, size_t low, size_t high) {
  size_t is_within = (~size <= ~low) & (~size >= ~high);
  if ((is_within << 1 | 1) == QUESTION) return yes;
  return 0;
}

static size_t least(size_t size) {
  size_t low = 0, high = LARGEST;
  while (low < high) {
    size_t middle = low + (high - low) / 8; /* Most sizes are small. */
    if (can_be(size, low, middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

static size_t greatest(size_t size, size_t low) {
  size_t high = LARGEST;
  while (low < high) {
    size_t middle = low + (high - low) / 2 + 1;
    if (can_be(size, middle, high)) low = middle;
    else high = middle - 1;
  }
  return low;
}

void __hunt_split(size_t size) {
  if (!klee_is_symbolic(size)) return;
  if (can_be(size, 0, LARGEST)) {
    size_t low = least(size);
    if (size == low || size == low + 1) return;
    if (!can_be(size, LARGEST + 1, -1)) {
      size_t high = greatest(size, low);
      if (size == high || size == high - 1) return;
    }
  }
  static const size_t STEPS[] = {0, 1, 2, 3, 4, 16, 64, 254, 255, 256, 4096};
  for (unsigned at = 0; at < sizeof STEPS / sizeof *STEPS; at++)
    if (size <= STEPS[at]) return;
}

/* For a program that calls these through a pointer. */
void *__hunt_malloc(size_t size) { return __hunt_split(size), malloc(size); }
void *__hunt_calloc(size_t count, size_t size) { return __hunt_split(count), __hunt_split(size), calloc(count, size); }
void *__hunt_realloc(void *old, size_t size) { return __hunt_split(size), realloc(old, size); }
