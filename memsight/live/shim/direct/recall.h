/* Answers from what the server has said before. It never searches: a remembered conflict is on the path or
   is not, and a remembered model is evaluated on the query, and fits or does not. */
#pragma once
#include "slice.h"

/* The path of the query in hand, which must have a model. Valid until the next call. */
void recall_path(Formula *const *path, size_t count);

bool has_conflict(Formula *formula); /* with the path */
void keep_conflict(Formula *formula, const Slice *slice, const unsigned char *places, size_t count);

/* Each of these is true if it has put a model of the slice, or of that and the formula, in hand. */
bool recall_slice_model(const Slice *slice);
bool recall_model(const Slice *slice, Formula *formula);

/* The model in hand satisfies the slice and the formula, which may be NULL. */
void keep_model(const Slice *slice, Formula *formula);

size_t recall_bytes(void);
void recall_forget(void);
