/* Asks for the values of whole terms, as Symbiotic's KLEE does, and compares them with the real Z3's. */
#include <dlfcn.h>
#include <stdio.h>
#include <z3.h>

typedef Z3_ast (*Binary)(Z3_context, Z3_ast, Z3_ast);

static Z3_context z3;

static Z3_ast keep(Z3_ast term) {
  Z3_inc_ref(z3, term);
  return term;
}

static Z3_ast number(unsigned width, uint64_t value) {
  return keep(Z3_mk_unsigned_int64(z3, value, Z3_mk_bv_sort(z3, width)));
}

static Z3_ast input(void) {
  Z3_sort index = Z3_mk_bv_sort(z3, 32);
  keep(Z3_sort_to_ast(z3, index));
  Z3_sort sort = Z3_mk_array_sort(z3, index, Z3_mk_bv_sort(z3, 8));
  keep(Z3_sort_to_ast(z3, sort));
  return keep(Z3_mk_const(z3, Z3_mk_string_symbol(z3, "input"), sort));
}

/* 0, 1, -1, the least signed value, and two that depend on `byte`. */
static Z3_ast operand(unsigned which, unsigned width, Z3_ast byte) {
  Z3_ast wide = keep(Z3_mk_sign_ext(z3, width - 8, byte));
  if (which < 2) return number(width, which);
  if (which == 2) return keep(Z3_mk_bvnot(z3, number(width, 0)));
  if (which == 3) return keep(Z3_mk_concat(z3, number(1, 1), number(width - 1, 0)));
  return which == 4 ? wide : keep(Z3_mk_bvmul(z3, wide, number(width, 0x9e3779b97f4a7c15)));
}

#define NAME(op) static Z3_ast op(Z3_context c, Z3_ast a, Z3_ast b) { return Z3_mk_##op(c, a, b); }
#define EACH(f) f(bvadd) f(bvsub) f(bvmul) f(bvudiv) f(bvurem) f(bvsdiv) f(bvsrem) f(bvand) f(bvor) f(bvxor) \
  f(eq) f(bvult) f(bvule) f(bvslt) f(bvsle)
#define LISTED(op) op,
EACH(NAME)
static const Binary OPERATORS[] = {EACH(LISTED)};
static const unsigned WIDTHS[] = {8, 64, 128};
enum { ARITHMETIC = 10, SAMPLES = 15 * 6 * 6 * 3 * 2 };

/* The lowest or the highest bits of an operator's result. */
static Z3_ast sample(unsigned at, Z3_ast array) {
  unsigned op = at % 15, width = WIDTHS[at / 540 % 3], kept = width < 32 ? width : 32;
  Z3_ast written = keep(Z3_mk_store(z3, array, number(32, 1), number(8, 77)));
  Z3_ast a = operand(at / 15 % 6, width, keep(Z3_mk_select(z3, written, number(32, 0))));
  Z3_ast b = operand(at / 90 % 6, width, keep(Z3_mk_select(z3, written, number(32, 1))));
  Z3_ast result = keep(OPERATORS[op](z3, a, b));
  if (op >= ARITHMETIC) return keep(Z3_mk_ite(z3, result, number(32, 0xffffffff), number(32, 5)));
  unsigned low = at < SAMPLES / 2 ? 0 : width - kept;
  return keep(Z3_mk_extract(z3, low + kept - 1, low, result));
}

int main(void) {
  Z3_ast (*simplify)(Z3_context, Z3_ast) = dlsym(RTLD_DEFAULT, "Z3_simplify");
  Z3_context ours = z3 = Z3_mk_context_rc(Z3_mk_config()), real = Z3_mk_context_rc(Z3_mk_config());
  Z3_ast array = input();
  for (unsigned byte = 3; byte < 256; byte += 200) {
    z3 = real;
    Z3_ast filled = keep(Z3_mk_store(z3, input(), number(32, 0), number(8, byte)));
    z3 = ours;
    Z3_solver solver = Z3_mk_solver(z3);
    Z3_solver_inc_ref(z3, solver);
    Z3_ast fixed = keep(Z3_mk_eq(z3, number(8, byte), keep(Z3_mk_select(z3, array, number(32, 0)))));
    Z3_solver_assert(z3, solver, keep(Z3_mk_not(z3, keep(Z3_mk_not(z3, fixed)))));
    Z3_solver_check(z3, solver);
    unsigned agreed = 0;
    for (unsigned at = 0, found, expected; at < SAMPLES; at++) {
      z3 = real;
      Z3_get_numeral_uint(z3, keep(simplify(z3, sample(at, filled))), &expected);
      z3 = ours;
      Z3_ast value;
      Z3_model_eval(z3, Z3_solver_get_model(z3, solver), sample(at, array), false, &value);
      agreed += Z3_get_ast_kind(z3, keep(value)) == Z3_NUMERAL_AST && Z3_get_numeral_uint(z3, value, &found) &&
                found == expected;
    }
    Z3_solver_dec_ref(z3, solver);
    printf("%u of %u agree\n", agreed, SAMPLES);
  }
  return 0;
}
