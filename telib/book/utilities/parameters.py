"""Validate a notebook's parameters, which papermill injects without validation."""

import ast
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeGuard

from ..._core import checks

Rule = Callable[[str, Any], Any]  # (name, value) -> converted value; raises if it is invalid


def check_parameters(namespace: dict[str, Any], **rules: Rule) -> None:
    """Validate and convert values in ``namespace``. Reject injected names not in ``rules``."""
    for cell in namespace.get("In", [])[-2:]:
        if cell.startswith("# Parameters\n"):  # the cell that papermill injects
            injected_names = [
                node.id for node in ast.walk(ast.parse(cell)) if _is_assignment_target(node)
            ]
            unknown_names = [name for name in injected_names if name not in rules]
            if unknown_names:
                raise NameError(
                    f"unknown parameter {', '.join(unknown_names)}: "
                    f"valid parameters are {', '.join(rules)}"
                )
    for name, rule in rules.items():
        namespace[name] = rule(name, namespace[name])


def require_integer(low: int, high: int) -> Rule:
    return lambda name, value: checks.validate_integer(name, _decode_json(value), low, high)


def require_float(low: float, high: float) -> Rule:
    return lambda name, value: checks.validate_float(name, _decode_json(value), low, high)


def require_choice(*options: str) -> Rule:
    return lambda name, value: checks.validate_choice(name, value, *options)


def allow_none(rule: Rule) -> Rule:
    return lambda name, value: None if value is None else rule(name, value)


def require_sorted_list(rule: Rule) -> Rule:
    """Return a rule that applies ``rule`` to each item, and returns the sorted unique items.

    A scalar is treated as a list of one item.
    """

    def validate_list(name: str, value: Any) -> list[Any]:
        items = _decode_json(value)
        if not isinstance(items, list):
            items = [items]
        if not items:
            raise ValueError(f"{name} must contain at least one value, not {value!r}")
        return sorted(set(map(partial(rule, f"each of {name}"), items)))

    return validate_list


def parse_text(name: str, value: Any) -> str:
    """Return ``value`` as a string. papermill parses a column name such as "2" as a number."""
    if not isinstance(value, str | int | float):
        raise TypeError(f"{name} must be a string, not {value!r}")
    return str(value)


def parse_text_list(name: str, value: Any) -> list[str]:
    """Return the non-empty items of a list or of a comma-separated string."""
    items = _decode_json(value)
    if not isinstance(items, list):
        items = parse_text(name, value).split(",")
    stripped_items = [parse_text(name, item).strip() for item in items]
    return [item for item in stripped_items if item]


def parse_text_or_list(name: str, value: Any) -> str | list[str]:
    """Return the items of a list, or a string that is not split at its commas."""
    is_list = isinstance(_decode_json(value), list)
    return parse_text_list(name, value) if is_list else parse_text(name, value)


def parse_address(name: str, value: Any) -> str:
    if not isinstance(value, str) or (value and ":" not in value):
        raise ValueError(f"{name} must be empty or a Dask scheduler's host:port, not {value!r}")
    return value


SEED = require_integer(0, 2**63)


def _is_assignment_target(node: ast.AST) -> TypeGuard[ast.Name]:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)


def _decode_json(value: Any) -> Any:
    """Decode ``value`` if it is valid JSON. papermill can pass lists and 1e-5 as strings."""
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads(value)
    return value
