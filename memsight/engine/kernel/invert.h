/* Pushes a wanted value down the gates, to the inputs that might give it. These are guesses: what comes of
   a move is evaluated, so a poor inverse costs only time. */
#pragma once
#include "assignment.h"

enum { MOST_CHANGES = 64 };

typedef struct {
  Key key;
  Word value;
  int reader; /* a gate that reads that input */
} Change;

typedef struct {
  Change changes[MOST_CHANGES]; /* of different inputs */
  int count;
} Move;

/* New values for a few inputs, meant to make that conjunct true. */
void find_move(Problem *problem, int conjunct, Move *move);

/* From 0 to `count` - 1; a count of 0 stands for 2⁶⁴. It is seeded, so a run can be repeated. */
static inline Word random_below(Problem *p, Word count) {
  p->random += UINT64_C(0x9e3779b97f4a7c15);
  unsigned __int128 mixed = (unsigned __int128)p->random * (p->random ^ UINT64_C(0xd1342543de82ef95));
  Word bits = (Word)(mixed >> 64) ^ (Word)mixed;
  return count ? (Word)((unsigned __int128)bits * count >> 64) : bits;
}
