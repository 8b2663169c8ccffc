"""The kernel and the shim evaluate in C, on 64 and 128 bits. Both must agree with the checker of models.

The kernel's ranges are held to its evaluator by `check_facts.c`, and Python's by `test_ranges.py`.
"""

import random
import subprocess

from harness import ROOT
from oracle import VECTOR_OPERATORS
from shim_driver import compile_c

from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable

# Each defines `result`: the value of one operator, given its operands' widths and values.
KERNEL = """
#include "node.h"
typedef Word Value;
#define OPERATOR(name) name
static Value result(Op op, unsigned width, unsigned offset, const unsigned *widths, const Value *values) {
  Node node = {.op = op, .width = width, .payload = offset};
  return apply(op, &node, widths[0], values[0], values[1], values[2]);
}
"""
SHIM = """
#include "evaluate.c"
#define OPERATOR(name) OP_##name
uint64_t model_version;
unsigned char model_cell(const Node *array, uint32_t index) { __builtin_trap(); }
void nodes_add(Nodes *nodes, Node *node) { __builtin_trap(); }
static Value result(Op op, unsigned width, unsigned offset, const unsigned *widths, const Value *values) {
  Node args[3], node = {.op = op, .width = width, .value = offset, .args = {args, args + 1, args + 2}};
  for (int at = 0; at < 3; at++) args[at] = (Node){.width = widths[at], .result = values[at]};
  visit(&node);
  return node.result;
}
"""
# A line has the operator's place in `operators`, its width and offset, then three widths and values.
MAIN = """
#include <stdio.h>
int main(void) {
  unsigned place, width, offset, widths[3];
  while (scanf("%u %u %u", &place, &width, &offset) == 3) {
    Value values[3];
    for (int at = 0; at < 3; at++) {
      unsigned long long high, low;
      if (scanf("%u %llu %llu", &widths[at], &high, &low) != 3) return 1;
      values[at] = (unsigned __int128)high << 64 | low;
    }
    unsigned __int128 value = result(operators[place], width, offset, widths, values);
    printf("%016llx%016llx\\n", (unsigned long long)(value >> 64), (unsigned long long)value);
  }
}
"""


def applications(widths):
    """Each operator on constants: the edge values of every width, and two random ones."""
    terms, rng = TermTable(), random.Random(0)
    for width in widths:
        sign = 1 << (width - 1)
        edges = [0, 1, 2, -1, -2, sign, sign - 1, width - 1, width]
        values = [terms.const(width, n) for n in [*edges, rng.getrandbits(width), rng.getrandbits(width)]]
        for a in values:
            yield from (terms.invert(a), terms.resize(a, width + 1), terms.resize(a, widths[-1], ops.SEXT))
            yield from (terms.extract(a, 1, width - 1), terms.extract(a, (width + 1) // 2, width // 4))
            yield from (terms.ite(terms.const(1, holds), a, values[-1]) for holds in (0, 1))
            yield terms.binary(ops.CONCAT, a, terms.const(3, 5))
            yield from (terms.binary(op, a, b) for op in VECTOR_OPERATORS for b in values)


def assert_agrees(tmp_path, source, folder, widths, lacking=()):
    cases = [t for t in applications(widths) if t.args and t.width <= widths[-1] and t.op not in lacking]
    operators = sorted({term.op for term in cases})
    listed = ", ".join(f"OPERATOR({ops.OPERATORS[op].name.upper()})" for op in operators)
    text = f"{source} static const Op operators[] = {{{listed}}}; {MAIN}"
    driver = compile_c(tmp_path / "evaluate", text, f"-iquote{ROOT / folder}")
    lines = []
    for term in cases:
        words = [operators.index(term.op), term.width, term.offset]
        for arg in (term.args * 3)[:3]:  # An operator ignores the operands that it does not take.
            words += [arg.width, *divmod(arg.value, 1 << 64)]
        lines.append(" ".join(map(str, words)))
    found = subprocess.check_output(driver, input="\n".join(lines), text=True).split()
    evaluator = Evaluator({})
    for term, value in zip(cases, found, strict=True):
        assert int(value, 16) == evaluator.value(term), (term, [arg.value for arg in term.args])


def test_the_kernel(tmp_path):
    rewritten_away = (ops.ULE, ops.SLE)
    assert_agrees(tmp_path, KERNEL, "memsight/engine/kernel", [1, 3, 8, 32, 63, 64], rewritten_away)


def test_the_shim(tmp_path):
    assert_agrees(tmp_path, SHIM, "memsight/live/shim", [1, 3, 8, 32, 64, 65, 127, 128])
