"""Prints python/pathvg/_settings.py, from the settings that the built module declares. A test keeps the two equal."""

import inspect

import pathvg
from pathvg._options import function_of_command, options_of

HEADER = '''"""The types of each command's keywords. `./run python scripts/python_settings.py` prints this file."""

from collections.abc import Iterable
from os import PathLike
from typing import TypedDict

Path = str | PathLike[str]
Texts = Path | Iterable[Path]
Numbers = float | str | Iterable[float]'''

TYPE_OF_KIND = {
    "switch": "bool",
    "integer": "int",
    "number": "float",
    "text": "Texts",
    "path": "Path",
    "numbers": "Numbers",
    "texts": "Texts",
}


def main() -> None:
    print(HEADER)
    for command, function in function_of_command.items():
        parameters = inspect.signature(getattr(pathvg, function)).parameters
        print(f"\n\nclass {function.title().replace('_', '')}(TypedDict, total=False):")
        for name, option in options_of(command).items():
            if parameters[name].kind == inspect.Parameter.KEYWORD_ONLY:
                print(f"    {name}: {TYPE_OF_KIND[option['kind']]}")


if __name__ == "__main__":
    main()
