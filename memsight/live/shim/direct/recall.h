/* Answers from what the server has said before. */
#pragma once
#include "slice.h"

/* The path of the current query. Valid until the next call. */
void recall_path(Formula *const *path, size_t count);

bool has_conflict(Formula *formula); /* with the path */
void keep_conflict(Formula *formula, const Slice *slice, const unsigned char *places, size_t count);

/* Each of these is true if the current model now satisfies the slice, and the formula if there is one. */
bool recall_slice_model(const Slice *slice);
bool recall_model(const Slice *slice, Formula *formula);
void recall_start(const Slice *slice); /* makes a model that is likely to satisfy the slice the current one */

/* The current model satisfies the slice and the formula, which may be NULL. */
void keep_model(const Slice *slice, Formula *formula);

size_t recall_bytes(void);
void recall_forget(void);
