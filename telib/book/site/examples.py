"""Prepend import statements to docstring examples, so that a copied example runs."""

import ast
import doctest
import importlib
import inspect
from typing import Any

_PUBLIC_MODULES = "telib", "telib.models", "telib.exact", "telib.io"


def add_imports(_app: Any, _kind: str, _name: str, obj: Any, _: Any, lines: list[str]) -> None:
    """Insert into ``lines`` an import for each module global that the doctest of ``obj`` uses."""
    examples = doctest.DocTestParser().get_examples("\n".join(lines))
    if not examples:
        return
    tree = ast.parse("".join(example.source for example in examples))
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    assigned_names = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    module_globals = vars(inspect.getmodule(obj))
    required_names = sorted(({node.id for node in names} - assigned_names) & module_globals.keys())
    first_example = examples[0]
    statements = sorted(
        (_format_import(name, module_globals[name]) for name in required_names), reverse=True
    )
    indent = " " * first_example.indent
    index = first_example.lineno
    lines[index:index] = [f"{indent}>>> {statement}" for statement in statements]


def _format_import(name: str, value: Any) -> str:
    if inspect.ismodule(value):
        return f"import {name}" if value.__name__ == name else f"import {value.__name__} as {name}"
    for module in _PUBLIC_MODULES:
        if getattr(importlib.import_module(module), name, None) is value:
            return f"from {module} import {name}"
    return f"from {value.__module__} import {name}"
