/* Calls Z3 as KLEE does, with Z3's own header, and prints what it finds. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <z3.h>

static Z3_context z3;
static Z3_ast kept[4096], facts[4];
static unsigned kept_count;
static Z3_params parameters;

static Z3_ast keep(Z3_ast term) {
  Z3_inc_ref(z3, term);
  return kept[kept_count++] = term;
}

static Z3_ast number(unsigned width, uint64_t value) {
  return keep(Z3_mk_unsigned_int64(z3, value, Z3_mk_bv_sort(z3, width)));
}

static Z3_ast array(const char *name) {
  Z3_sort sort = Z3_mk_array_sort(z3, Z3_mk_bv_sort(z3, 32), Z3_mk_bv_sort(z3, 8));
  return keep(Z3_mk_const(z3, Z3_mk_string_symbol(z3, name), sort));
}

static Z3_ast cell(Z3_ast source, unsigned index) {
  return keep(Z3_mk_select(z3, source, number(32, index)));
}

static Z3_ast widened(Z3_ast source, unsigned bytes, unsigned first, unsigned width) {
  Z3_ast whole = number(width - 8 * bytes, 0);
  while (bytes--) whole = keep(Z3_mk_concat(z3, whole, cell(source, first + bytes)));
  return whole;
}

/* The value of `wanted` if `formula` can hold, -1 if it cannot, and -2 after a timeout. */
static int solve(Z3_ast formula, Z3_ast wanted) {
  int found = -1;
  Z3_solver solver = Z3_mk_solver(z3);
  Z3_solver_inc_ref(z3, solver);
  Z3_solver_set_params(z3, solver, parameters);
  for (int at = 0; at < 4; at++) Z3_solver_assert(z3, solver, facts[at]);
  Z3_solver_assert(z3, solver, keep(Z3_mk_not(z3, keep(Z3_mk_not(z3, formula)))));
  Z3_lbool result = Z3_solver_check(z3, solver);
  if (result == Z3_L_UNDEF) found = *Z3_solver_get_reason_unknown(z3, solver) == 't' ? -2 : -3;
  Z3_ast value;
  if (result == Z3_L_TRUE && Z3_model_eval(z3, Z3_solver_get_model(z3, solver), wanted, true, &value))
    Z3_get_numeral_int(z3, keep(value), &found);
  Z3_solver_dec_ref(z3, solver);
  return found;
}

/* KLEE's arithmetic shift of a formula by a formula, which a KLEE with no assertions builds. */
static Z3_ast shifted_bit(Z3_ast bit, Z3_ast amount) {
  unsigned width = Z3_get_bv_sort_size(z3, Z3_get_sort(z3, bit));
  return keep(Z3_mk_ite(z3, keep(Z3_mk_bvult(z3, amount, number(width, width))), bit, number(width, 0)));
}

int main(int count, char **arguments) {
  while (--count) puts(*++arguments);
#ifdef ALSO
  ALSO;
#endif
  z3 = Z3_mk_context_rc(Z3_mk_config());
  Z3_params_inc_ref(z3, parameters = Z3_mk_params(z3));
  Z3_ast input = array("input_0"), table = array("table_1");
  for (unsigned at = 0; at < 4; at++) {
    Z3_ast value = number(8, 10 * at);
    facts[at] = keep(Z3_mk_eq(z3, cell(table, at), value));
  }
  Z3_ast first = cell(input, 0), lookup = keep(Z3_mk_select(z3, table, widened(input, 1, 0, 32)));
  Z3_ast inside = keep(Z3_mk_bvult(z3, first, number(8, 4)));
  for (unsigned value = 20; value < 22; value++) {
    Z3_ast both[] = {inside, keep(Z3_mk_eq(z3, number(8, value), lookup))};
    printf("lookup %d\n", solve(keep(Z3_mk_and(z3, 2, both)), first));
  }
  printf("past the end %d\n", solve(keep(Z3_mk_eq(z3, number(8, 21), lookup)), first) >= 4);
  Z3_ast no_shift = keep(Z3_mk_not(z3, keep(Z3_mk_eq(z3, first, number(8, 7)))));
  printf("shifted bit %d\n", solve(shifted_bit(keep(Z3_mk_true(z3)), no_shift), first));

  int heap[2] = {0}; /* the peak in each half */
  for (unsigned round = 0, lasting = kept_count; round < 280; round++) {
    Z3_ast sum = number(32, 0);
    for (unsigned at = 0; at < 500; at++) sum = keep(Z3_mk_bvadd(z3, sum, number(32, 500 * round + at)));
    solve(keep(Z3_mk_eq(z3, sum, number(32, 1))), first);
    while (kept_count > lasting) Z3_dec_ref(z3, kept[--kept_count]);
    if (mallinfo().uordblks > heap[round / 140]) heap[round / 140] = mallinfo().uordblks;
  }
  printf("level %d\n", heap[1] < heap[0] + heap[0] / 20);

  Z3_context second = Z3_mk_context_rc(Z3_mk_config());
  printf("second context %s\n", Z3_ast_to_string(second, Z3_mk_true(second)));
  Dl_info home;
  dladdr(dlsym(RTLD_DEFAULT, "Z3_solver_check"), &home);
  printf("others get %s\n", home.dli_fname);

#ifdef SEMIPRIME
  Z3_params_set_uint(z3, parameters, Z3_mk_string_symbol(z3, "timeout"), 200);
  Z3_ast product = keep(Z3_mk_bvmul(z3, widened(input, 4, 0, 64), widened(input, 4, 4, 64)));
  printf("hard %d\n", solve(keep(Z3_mk_eq(z3, number(64, SEMIPRIME), product)), first));
#endif
  return 0;
}
