"""The rewrite rules, and the order in which each operator tries them.

In a rule's pattern, c and k are constants. A rule never sees a term that its range already decides.
"""

from __future__ import annotations

from rewriter.simplify.rules import arithmetic, comparisons, early, quotients, slices, sums
from rewriter.simplify.simplifier import EarlyRule, Rule
from rewriter.terms import ops

EARLY_RULES: dict[int, list[EarlyRule]] = {
    ops.ITE: [early.guarded_shift, early.guarded_division],
    ops.SELECT: [early.read_updated_cell],
}

_ASSOCIATIVE: list[Rule] = [arithmetic.neutral, arithmetic.gather_constants]

RULES: dict[int, list[Rule]] = {
    ops.NOT: [arithmetic.double_negation],
    ops.AND: [*_ASSOCIATIVE, arithmetic.same_operands, arithmetic.narrow],
    ops.OR: [*_ASSOCIATIVE, arithmetic.same_operands, slices.join_fields, arithmetic.narrow],
    ops.XOR: [
        *_ASSOCIATIVE,
        arithmetic.same_operands,
        arithmetic.flip_bits,
        slices.join_fields,
        arithmetic.narrow,
    ],
    ops.ADD: [
        *_ASSOCIATIVE,
        arithmetic.add_to_low_part,
        slices.join_fields,
        comparisons.three_way,
        quotients.signed_digit,
        sums.cancel,
        arithmetic.narrow,
        arithmetic.hoist_constant,
    ],
    ops.SUB: [
        arithmetic.same_operands,
        arithmetic.subtract_constant,
        comparisons.three_way,
        sums.cancel,
        arithmetic.narrow,
        arithmetic.hoist_constant,
    ],
    ops.MUL: [*_ASSOCIATIVE, arithmetic.power_of_two, arithmetic.narrow],
    ops.UDIV: [
        arithmetic.power_of_two,
        quotients.divide_twice,
        sums.divide_multiple,
        arithmetic.narrow_division,
    ],
    ops.UREM: [arithmetic.power_of_two, sums.divide_multiple, arithmetic.narrow_division],
    ops.SDIV: [arithmetic.unsigned, quotients.divide_twice, sums.divide_multiple],
    ops.SREM: [arithmetic.unsigned, sums.divide_multiple],
    ops.SHL: [slices.constant_shift, arithmetic.narrow_shift],
    ops.LSHR: [slices.constant_shift, arithmetic.narrow_shift],
    ops.ASHR: [arithmetic.unsigned, slices.constant_shift],
    ops.EXTRACT: [
        slices.extract_extract,
        slices.extract_extension,
        slices.extract_concat,
        slices.extract_low_bits,
    ],
    ops.ZEXT: [slices.extend_twice],
    ops.SEXT: [slices.extend_twice, slices.extend_non_negative],
    ops.CONCAT: [
        slices.concat_zeros,
        slices.concat_neighbours,
        slices.concat_constants,
        slices.expose_constant,
    ],
    ops.EQ: [
        comparisons.equal_to_itself,
        comparisons.equal_to_bit,
        comparisons.compare_lookup,
        quotients.compare_quotient,
        comparisons.equal_offsets,
        comparisons.equal_multiples,
        comparisons.unequal_fields,
        comparisons.narrow_comparison,
        comparisons.compare_sign_extended,
        comparisons.equal_parts,
        comparisons.compare_choice,
    ],
    ops.ULT: [
        comparisons.constant_to_the_right,
        comparisons.compare_lookup,
        quotients.compare_quotient,
        quotients.overflow_test,
        comparisons.narrow_comparison,
        comparisons.compare_sign_extended,
        comparisons.below_scaled,
        comparisons.below_offset,
        comparisons.wraps_around,
        comparisons.compare_choice,
    ],
    ops.SLT: [
        arithmetic.unsigned,
        comparisons.constant_to_the_right,
        comparisons.compare_lookup,
        quotients.compare_quotient,
        quotients.overflow_test,
        comparisons.compare_sign_extended,
        comparisons.compare_choice,
        comparisons.negative,
    ],
    ops.ULE: [comparisons.strict],
    ops.SLE: [comparisons.strict],
    ops.ITE: [
        comparisons.decided_choice,
        comparisons.negated_choice,
        comparisons.ordered_choice,
        comparisons.boolean_choice,
    ],
}
