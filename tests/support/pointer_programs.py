"""Random C programs on one input byte, whose only undefined behaviour is a crash that is certain.

Each buffer ends in a zero that no statement overwrites, so every pointer into one is a string.
"""

import random
import string

BUFFERS = ("global", "local", "heap")
# Both sides of angr's bounds: 48 bytes of a symbolic size, 60 symbolic bytes, and 128 of a string.
LENGTHS = (8, 8, 16, 16, 32, 72, 136)

FRAME = string.Template(r"""
#include <stdlib.h>
#include <string.h>

#define SEE(value) (seen = (seen << 5 | seen >> 27) ^ (unsigned)(value))
#define SEE_SIGN(call) (order = (call), SEE((order > 0) - (order < 0)))
#define SEE_PLACE(call, start) (found = (call), SEE(((long)found - (long)(start) + 1) & -(long)(found != 0)))

typedef unsigned unaligned __attribute__((aligned(1), may_alias));
static char global[] = "$first";
static const char *words[] = {"", "b", "ca", "abc"};

int run(unsigned i)
{
    char local[] = "$second", joined[2 * sizeof local], *heap = malloc(sizeof local), *found;
    memcpy(heap, "$third", sizeof local);
    char *readable[] = {global, 0, local, "literal", heap, (char *)(1L << 44), global + 1, local + 1};
    char *writable[] = {heap, local, "literal", global, 0, local + 1, (char *)(1L << 44), heap + 1};
    unsigned seen = 0;
    int order;
    $statements
    return seen;
}
""")

# In a template, {at} points into a buffer, with room for {size} bytes, and for a word or an int.
# {near} does so in the same buffer, and {other} in another.
WRITES = (
    "*({at}) = {byte};",
    "*({at}) ^= {byte};",
    "*(unaligned *)({at}) = {number} * 0x01020304u;",
    "memset({at}, {byte}, {size});",
    "memcpy({at}, {other}, {size});",
    "memmove({at}, {near}, {size});",
    "strcpy({at}, {word});",
    "strncpy({at}, {word}, {size});",
    "for (unsigned k = 0; k < ({number} & 3); k++) ({at})[k] = {byte};",
)
READS = (
    "SEE(*({at}));",
    "SEE(*(unaligned *)({at}));",
    "SEE(strlen({at}));",
    "SEE(strnlen({at}, {size}));",
    "SEE_SIGN(strcmp({at}, {other}));",
    "SEE_SIGN(strcmp({at}, {word}));",
    "SEE_SIGN(strncmp({at}, {other}, {size}));",
    "SEE_SIGN(memcmp({at}, {other}, {size}));",
    "SEE_PLACE(strchr({at}, {byte}), {buffer});",
    "SEE_PLACE(memchr({at}, {byte}, {size}), {buffer});",
    "SEE_PLACE(strstr({at}, {word}), {buffer});",
    "SEE(strlen(strcat(strcpy(joined, {at}), {word})));",
    "SEE(strlen(strncat(strcpy(joined, {word}), {at}, {size})));",
)
# Every call here touches a byte at least, since one that touches none need not crash.
CRASHES = (
    "SEE(*{readable});",
    "*{writable} = {byte};",
    "SEE(({at})[(long)({condition}) << 44]);",
    "({at})[(long)({condition}) << 44] = {byte};",
    "SEE(strlen({readable}));",
    "SEE_SIGN(strcmp({readable}, {word}));",
    "memcpy(joined, {readable}, 1 + ({number} & 3)); SEE(*joined);",
    "memset({writable}, {byte}, 1 + ({number} & 3));",
    "strcpy({writable}, {word});",
)


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.length = self.random.choice(LENGTHS[: seed + 1])  # The first seeds are quick, for CI.
        self.texts = {name: self.text() for name in ("first", "second", "third")}
        self.buffers = self.random.sample(BUFFERS, 2)  # Few, so that reads meet writes.
        kinds = [WRITES, self.random.choice([WRITES, READS]), CRASHES]
        self.random.shuffle(kinds)
        self.statements = [*map(self.statement, kinds), self.filled(self.random.choice(READS))]
        self.statements += [f"SEE({name}[{self.below(self.length)}]);" for name in self.buffers]

    def source(self, statements):
        return FRAME.substitute(self.texts, statements="\n    ".join(statements))

    def text(self):
        letters = self.random.choice([["a"] * 30 + ["b"], "abc", ["a", "b", "c", r"\351", r"\000"]])
        return "".join(self.random.choices(letters, k=self.length))

    def statement(self, templates):
        first, second = (self.filled(self.random.choice(templates)) for _ in range(2))
        guarded = f"if ({self.condition()}) {{ {first} }}"
        leaving = f"if ({self.condition()}) return ~seen; {first}"
        return self.random.choice([first] * 4 + [guarded, f"{guarded} else {{ {second} }}", leaving])

    def filled(self, template):
        buffer, other = self.random.sample(self.buffers, 2)
        half = self.length // 2
        return template.format(
            buffer=buffer,
            at=f"{buffer} + {self.below(half)}",
            near=f"{buffer} + {self.below(half)}",
            other=f"{other} + {self.below(half)}",
            size=self.below(half + 1),
            byte=self.random.choice(["0", "'b'", "'X'", "i", f"'a' + {self.below(4)}"]),
            word=f"words[{self.below(4)}]",
            readable=f"readable[{self.number()} & 7]",
            writable=f"writable[{self.number()} & 7]",
            number=self.number(),
            condition=self.condition(),
        )

    def number(self):
        """An expression of the input, from 0 to 255."""
        constant, shift = self.random.randrange(256), self.random.randrange(1, 6)
        return self.random.choice(
            ["i", f"(i >> {shift})", f"(i ^ {constant})", f"((i * 3 + {constant}) & 255)"]
        )

    def below(self, bound):
        """An expression, or now and then a constant, that is less than the bound."""
        if self.random.random() < 0.25:
            return str(self.random.randrange(bound))
        if bound & (bound - 1):
            return f"({self.number()} * {bound} >> 8)"
        return f"({self.number()} & {bound - 1})"

    def condition(self):
        byte = f"{self.random.choice(self.buffers)}[{self.below(self.length)}]"
        return self.random.choice(
            [f"{self.number()} < {self.random.randrange(1, 128)}", f"{self.below(8)} == 1", f"{byte} == 'b'"]
        )
