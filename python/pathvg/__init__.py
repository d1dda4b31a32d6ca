"""Finds the region of a pathology image or slide that a sentence describes.

`Predictor` answers questions about images. Each command of the pathvg program is a function, such as `train`,
`evaluate`, `search` and `embed`, whose keywords are the command's flags. The log goes to the logger "pathvg".
"""

from pathlib import Path as _Path

from pathvg import _libtorch  # noqa: F401 (It must make its check before _core loads LibTorch.)

# isort: split
from pathvg import _core
from pathvg._answers import Answer, Answers
from pathvg._commands import (
    ask,
    bench,
    check,
    compare,
    embed,
    evaluate,
    export,
    fetch_refpath,
    fetch_weights,
    import_,
    info,
    jsonl2pth,
    knowledge,
    predict,
    report_train,
    report_write,
    review,
    score,
    search,
    synth,
    teach,
    train,
    viewing,
)
from pathvg._errors import Error, InputError
from pathvg._predictor import Predictor, Query, keep_freed_memory
from pathvg._results import Comparison, Evaluation, Search, Table, Teaching, Training

__version__ = _core.version
__all__ = [
    "Answer",
    "Answers",
    "Comparison",
    "Error",
    "Evaluation",
    "InputError",
    "Predictor",
    "Query",
    "Search",
    "Table",
    "Teaching",
    "Training",
    "ask",
    "bench",
    "check",
    "compare",
    "embed",
    "evaluate",
    "export",
    "fetch_refpath",
    "fetch_weights",
    "import_",
    "info",
    "jsonl2pth",
    "keep_freed_memory",
    "knowledge",
    "predict",
    "report_train",
    "report_write",
    "review",
    "score",
    "search",
    "synth",
    "teach",
    "train",
    "viewing",
]

_core.set_package_folder(_Path(__file__).absolute().parent)
