"""The names that a declaration of datatypes or recursive functions introduces."""

from __future__ import annotations

from typing import Any

from lark import Tree

from rewriter.errors import InputError


def introduced_names(command: str, operands: list[Any]) -> tuple[list[str], list[str]]:
    """Those of sorts, and those of functions. The operands are the grammar's tokens and trees."""
    if len(operands) < 2:
        raise InputError(f"{command} has too few operands")
    first, second = operands[:2]
    if command == "define-fun-rec":
        return [], [_head(first)]
    if command == "define-funs-rec":
        return [], [_head(signature) for signature in _items(first)]
    if command == "declare-datatype":
        return [_head(first)], _functions(_items(second))
    arities, datatypes = _items(first), [_items(datatype) for datatype in _items(second)]
    if arities and _items(arities[0]):
        sorts = [_head(arity) for arity in arities]
    else:  # Z3's older form, in which each datatype starts with its name.
        sorts, datatypes = [_head(datatype) for datatype in _items(second)], [d[1:] for d in datatypes]
    return sorts, [name for constructors in datatypes for name in _functions(constructors)]


def _functions(constructors: list[Any]) -> list[str]:
    """The constructors of a datatype, and their selectors."""
    if constructors[:1] == ["par"]:
        constructors = _items(constructors[-1])
    return [_head(part) for constructor in constructors for part in _items(constructor) or [constructor]]


def _items(datum: Any) -> list[Any]:
    return datum.children if isinstance(datum, Tree) else []


def _head(datum: Any) -> str:
    name = (_items(datum) or [datum])[0]
    if not isinstance(name, str):
        raise InputError("expected a name in this declaration")
    return name
