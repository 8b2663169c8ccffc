/* A pivot's *domain*: the set of places of its maps that it may still take, a bit for each. */
#pragma once
#include "range.h"

enum { MOST_DOMAIN_WORDS = 64 };

static inline size_t domain_words(const Map *map) { return (map->size + 63) / 64; }
static inline bool domain_has(const Word *domain, Word place) { return (domain[place / 64] >> (place % 64)) & 1; }

/* Whether the pivot whose own map that is may have this value. */
static inline bool domain_holds(const Word *domain, const Map *own, Word value) {
  Word place = (value - own->first) & own->pivot_mask;
  return place < own->size && domain_has(domain, place);
}

/* The rest need the map's planes. False if there is no memory for them. */
bool map_make_planes(Map *map);

void domain_fill(Word *domain, const Map *map);
Word domain_count(const Word *domain, const Map *map);

/* The first place at or after `start`, going round. The domain must not be empty. */
Word domain_next(const Word *domain, const Map *map, Word start);

/* Keeps the places where the map has a value of `wanted`. Returns how many words that changed, or NONE if
   no place is left. */
int domain_filter(Word *domain, const Map *map, Range wanted);

/* The least range that holds the map's values on a domain that is not empty. */
Range domain_range(const Word *domain, const Map *map);
