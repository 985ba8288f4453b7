"""An error that names the options that resolve it, as Python arguments or as command-line flags."""

import json
import shlex
from collections.abc import Callable
from string.templatelib import Template, convert
from typing import NamedTuple


class Option(NamedTuple):
    name: str  # a parameter of read_series
    value: str = ""

    def format_argument(self) -> str:
        value = json.dumps(self.value, ensure_ascii=False)
        return f"{self.name}={value}" if self.value else self.name

    def format_flag(self) -> str:
        flag = "--" + self.name.replace("_", "-")
        return f"{flag} {shlex.quote(self.value)}" if self.value else flag


class ReadError(ValueError):
    """A file that cannot be read with the given options. ``str`` names them as parameters."""

    def __init__(self, template: Template) -> None:
        super().__init__(template)
        self.template = template

    @property
    def options(self) -> list[Option]:
        """The (name, value) pairs in the message. The value is "" if none is suggested."""
        return [value for value in self.template.values if isinstance(value, Option)]

    def format_with_flags(self) -> str:
        """Return the message with command-line flags, such as ``--missing -999``."""
        return self._render(Option.format_flag)

    def __str__(self) -> str:
        return self._render(Option.format_argument)

    def _render(self, format_option: Callable[[Option], str]) -> str:
        fields = [
            format_option(field.value)
            if isinstance(field.value, Option)
            else format(convert(field.value, field.conversion), field.format_spec)
            for field in self.template.interpolations
        ]
        return "".join(text + field for text, field in zip(self.template.strings, [*fields, ""]))
