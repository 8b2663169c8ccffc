/* Checks that KLEE's objects lie as klee.h says, by comparing their fields with what KLEE's own functions
   return and with the hashes that KLEE has stored in them. Each function is false or NULL on any doubt. */
#pragma once
#include "klee.h"

typedef struct {
  Op op; /* OP_TYPE for a class that only wraps its operand */
  unsigned arity;
  bool is_checked;
} Class;

bool layout_start(void); /* before any of the others */
bool layout_can_rebuild(void);
bool is_sound_manager(KleeConstraints *const *manager);
bool is_sound_path(const KleeConstraints *constraints);
bool is_sound_update(const KleeUpdate *update);
bool is_sound_array(const KleeArray *array);
const Class *class_of(const KleeExpr *expr);

KleeExpr *const *kids_of(const KleeExpr *expr, Op op);
uint32_t width_of(const KleeExpr *expr);
KleeExpr *new_constant(uint64_t value, uint32_t width); /* NULL at a width that KLEE's memory lacks */
KleeExpr *rebuilt(const KleeExpr *expr, KleeExpr **kids); /* a new reference */
KleeExpr *retain(KleeExpr *expr);
void release(KleeExpr *expr);
