class Error(RuntimeError):
    """A failure that is not the input's fault, such as a full disk or a lost connection."""

    __module__ = "pathvg"


class InputError(Error, ValueError):
    """Bad settings or input. The message names the file, the cause and, where there is one, the remedy."""

    __module__ = "pathvg"
