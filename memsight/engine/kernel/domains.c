/* A map is stored a second time, bit by bit, so that one operation on words treats 64 of its places. */
#include "domains.h"

#include <stdlib.h>
#include <string.h>

#define INLINED __attribute__((always_inline)) static inline

enum { BYTE_WORDS = 256 / 64 };

bool map_make_planes(Map *map) {
  if (map->planes) return true;
  size_t words = domain_words(map);
  Word *plane = map->planes = calloc(words * (size_t)__builtin_popcountll(map->varying) + 1, sizeof(Word));
  for (Word bits = map->varying; plane && bits; bits &= bits - 1, plane += words) {
    int bit = __builtin_ctzll(bits);
    for (Word place = 0; place < map->size; place++)
      plane[place / 64] |= ((map->values[place] >> bit) & 1) << (place % 64);
  }
  return map->planes;
}

void domain_fill(Word *domain, const Map *map) {
  for (size_t at = 0; at < domain_words(map); at++) domain[at] = mask_of((unsigned)(map->size - 64 * at));
}

Word domain_count(const Word *domain, const Map *map) {
  Word count = 0;
  for (size_t at = 0; at < domain_words(map); at++) count += (Word)__builtin_popcountll(domain[at]);
  return count;
}

Word domain_next(const Word *domain, const Map *map, Word start) {
  assert(start < map->size && domain_count(domain, map));
  size_t at = start / 64;
  Word bits = domain[at] & ~mask_of(start % 64);
  while (!bits) bits = domain[at = (at + 1) % domain_words(map)];
  return 64 * at + (Word)__builtin_ctzll(bits);
}

/* Of the 64 places in word `at`, those whose value is at least `bound`. From the lowest bit up, each bit
   that differs from the bound's overrules those below it. */
static Word at_least(const Map *map, size_t at, Word bound) {
  Word places = ~(Word)0, deciding = (map->ones ^ bound) & ~map->varying, bits = map->varying;
  const Word *plane = map->planes + at;
  size_t words = domain_words(map);
  if (deciding) { /* A bit that is the same everywhere, and is not the bound's. */
    unsigned top = 63 - (unsigned)__builtin_clzll(deciding);
    places = -((map->ones >> top) & 1);
    plane += words * (size_t)__builtin_popcountll(bits & mask_of(top));
    bits &= ~mask_of(top);
  }
  for (; bits; bits &= bits - 1, plane += words) places = bound & bits & -bits ? places & *plane : places | *plane;
  return places;
}

static Word fitting(const Map *map, size_t at, Range wanted) {
  Word places = ~(Word)0, mask = mask_of(map->width), known = wanted.zeros | wanted.ones;
  if ((map->ones ^ wanted.ones) & known & ~map->varying) return 0;
  const Word *plane = map->planes + at;
  for (Word bits = map->varying; bits & known; bits &= bits - 1, plane += domain_words(map))
    if (bits & -bits & known) places &= bits & -bits & wanted.ones ? *plane : ~*plane;
  if (!places || known == mask || wanted.span == mask) return places;
  Word last = (wanted.low + wanted.span) & mask;
  Word from = at_least(map, at, wanted.low), to = last == mask ? ~(Word)0 : ~at_least(map, at, last + 1);
  return places & (wraps(wanted, map->width) ? from | to : from & to);
}

int domain_filter(Word *domain, const Map *map, Range wanted) {
  int changed = 0;
  Word left = 0;
  for (size_t at = 0; at < domain_words(map); at++) {
    Word kept = domain[at] ? domain[at] & fitting(map, at, wanted) : 0;
    changed += kept != domain[at];
    left |= domain[at] = kept;
  }
  return left ? changed : NONE;
}

/* The greatest value on the domain, in the order that numbers have once the bits of `flip` are inverted.
   Only the bits of `mixed` differ there, and the others are as in `value`. */
INLINED Word extreme(const Word *domain, const Word *const *planes, size_t words, Word mixed, Word value, Word flip) {
  Word places[MOST_DOMAIN_WORDS];
  memcpy(places, domain, words * sizeof(Word));
  while (mixed) {
    int top = 63 - __builtin_clzll(mixed);
    Word bit = (Word)1 << top, inversion = flip & bit ? ~(Word)0 : 0, found = 0;
    for (size_t at = 0; at < words; at++) found |= places[at] & (planes[top][at] ^ inversion);
    Word spared = found ? 0 : ~(Word)0; /* If no place has the better bit, all stay. */
    for (size_t at = 0; at < words; at++) places[at] &= (planes[top][at] ^ inversion) | spared;
    value |= ~(flip ^ spared) & bit;
    mixed ^= bit;
  }
  return value;
}

INLINED Range range_on(const Word *domain, const Map *map, size_t words) {
  Hull hull = {.some = map->ones, .every = map->ones};
  const Word *planes[64], *plane = map->planes; /* by bit */
  for (Word bits = map->varying; bits; bits &= bits - 1, plane += words) {
    Word set = 0, clear = 0;
    for (size_t at = 0; at < words; at++) set |= domain[at] & plane[at], clear |= domain[at] & ~plane[at];
    if (set) hull.some |= bits & -bits;
    if (!clear) hull.every |= bits & -bits;
    planes[__builtin_ctzll(bits)] = plane;
  }
  Word mixed = hull.some ^ hull.every, sign = sign_of(map->width);
  if (!(mixed & (mixed - 1))) return (Range){hull.every, mixed, ~hull.some & mask_of(map->width), hull.every};
  hull.low = extreme(domain, planes, words, mixed, hull.every, ~(Word)0);
  hull.high = extreme(domain, planes, words, mixed, hull.every, 0);
  hull.flipped_low = sign ^ (mixed & sign ? extreme(domain, planes, words, mixed, hull.every, ~sign) : hull.low);
  hull.flipped_high = sign ^ (mixed & sign ? extreme(domain, planes, words, mixed, hull.every, sign) : hull.high);
  return hull_range(&hull, map->width);
}

/* Most pivots are bytes, for which the compiler can keep a domain in registers. */
Range domain_range(const Word *domain, const Map *map) {
  size_t words = domain_words(map);
  return words == BYTE_WORDS ? range_on(domain, map, BYTE_WORDS) : range_on(domain, map, words);
}
