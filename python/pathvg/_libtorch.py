"""A process can hold only one LibTorch, and the user's torch brings one too. Importing this checks that they agree."""

from importlib import metadata
from pathlib import Path


def require_same_libtorch() -> None:
    built_with = Path(__file__).with_name("libtorch_version.txt").read_text()
    try:
        installed = metadata.version("torch")
    except metadata.PackageNotFoundError:
        return
    if installed.split(".")[:2] != built_with.split(".")[:2]:
        raise ImportError(
            f"pathvg was built with LibTorch {built_with}, and cannot share a process with the torch {installed} that "
            f"is installed here. Install torch {built_with}, or install pathvg again so that it is built with yours."
        )


require_same_libtorch()
