"""The commands' settings are declared in C++. This turns them into keywords, signatures and docstrings."""

import functools
import inspect
import json
import math
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict, TypeVar

from pathvg import _core
from pathvg._errors import InputError

Function = TypeVar("Function", bound=Callable[..., object])

# These choose how the program prints, or how it starts several processes. A function does neither.
ONLY_FOR_THE_PROGRAM = {"json", "format", "profile", "node_rank", "master_addr", "master_port", "dist_timeout"}

# For each command of the program, the name of its function.
function_of_command: dict[str, str] = {}


class Option(TypedDict):
    name: str
    kind: str
    default: object
    help: str


@functools.cache
def options_of(command: str) -> dict[str, Option]:
    options: list[Option] = json.loads(_core.options(command))
    return {option["name"]: option for option in options if option["name"] not in ONLY_FOR_THE_PROGRAM}


def with_options_of(command: str) -> Callable[[Function], Function]:
    """Lists the command's settings in a function's docstring and signature, where help() and Jupyter look."""

    def complete(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        options = [option for name, option in options_of(command).items() if name not in signature.parameters]
        # A setting that is left out may come from a config or a checkpoint, so its keyword has no default of its own.
        keywords = [inspect.Parameter(one["name"], inspect.Parameter.KEYWORD_ONLY, default=None) for one in options]
        function.__signature__ = signature.replace(parameters=own + keywords)  # type: ignore[attr-defined]
        lines = [inspect.cleandoc(function.__doc__ or ""), "", "Keyword Args:", *map(help_entry, options)]
        function.__doc__ = "\n".join(lines)
        function_of_command[command] = function.__name__
        return function

    return complete


def help_entry(option: Option) -> str:
    default = "" if option["default"] in ("", []) else f" [{option['default']}]"
    text = f"{option['name']}: {option['help'].replace('may be repeated', 'may be a list')}{default}"
    return textwrap.fill(text, 100, initial_indent=" " * 4, subsequent_indent=" " * 8)


def flags_of(command: str, keywords: Mapping[str, object]) -> str:
    """The keywords as the JSON object that the command checks and reads. None stands for a keyword left out."""
    flags = {}
    for name, value in keywords.items():
        if value is None:
            continue
        flags[name] = plain_value(name, value)
        option = options_of(command).get(name)
        # Some flags, such as --test_split, take a list as one text with commas.
        if option and option["kind"] == "text" and isinstance(flags[name], list):
            flags[name] = ",".join(map(str, flags[name]))
    return json.dumps(flags)


def plain_value(name: str, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    if isinstance(value, str) and value.startswith("~/"):  # A shell would have expanded this.
        return os.path.expanduser(value)
    if hasattr(value, "tolist"):  # NumPy's and PyTorch's numbers and arrays, and pandas' columns.
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value}")
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Iterable) and not isinstance(value, bytes | Mapping):
        return [plain_value(name, item) for item in value]
    if name == "device":
        return str(value)  # This lets a torch.device stand for its name.
    raise InputError(f"{name} must be a text, a path, a number or a list of these, not {type(value).__name__}")
