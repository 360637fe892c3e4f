"""Options that several commands share, and receive as one value."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def option_group(keyword: str, kind: type[Any], *options: Decorator) -> Decorator:
    """Make a decorator that adds click `options`, named as the fields of the dataclass `kind`.

    The command gets one `kind`, as the argument `keyword`, in place of the separate values.
    """
    names = [field.name for field in dataclasses.fields(kind)]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**values: Any) -> Any:
            fields = {name: values.pop(name) for name in names if name in values}
            return command(**values, **{keyword: kind(**fields)})

        decorated: Command = gather
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate
