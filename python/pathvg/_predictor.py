import logging
import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, overload

from pathvg import _core
from pathvg._answers import Answer, Answers
from pathvg._errors import InputError
from pathvg._images import as_source, is_batch

MOST_DOUBTS = 5


class ArrayLike(Protocol):
    def __array__(self) -> Any: ...


class PilImage(Protocol):
    @property
    def __array_interface__(self) -> Any: ...


Image = str | os.PathLike[str] | ArrayLike | PilImage
# A type checker cannot count an array's axes, so to it only these are batches.
Batch = list[Any] | tuple[Image, ...] | Iterator[Image]


@dataclass(frozen=True)
class Query:
    """A text with sentences that explain its terms. Without them, a model takes them from its own glossary."""

    text: str
    knowledge: str | Sequence[str] = ()


Texts = str | Query | Iterable[str | Query]


class Predictor:
    """Finds the regions of an image that sentences describe. Several threads may share one.

    An image is a path, a NumPy array, a PIL image or a tensor. Arrays and tensors are [H, W], [H, W, C] or [C, H, W]:
    grey, RGB or RGBA, as uint8, uint16 or floats from 0 to 1. A list of images, or an array with a fourth axis in
    front, is a batch, and gives a list of results.

    Args:
        checkpoint: A checkpoint, a run's folder, the result of `train`, or a released .pth file.
        device: auto, cpu, cuda or cuda:N.
        precision: auto, bf16 or fp32.
        vocab: A vocab.txt, for a released .pth checkpoint.
        imsize: Another canvas size than in training, for the dense model.
        threads: CPU threads of each call; 0 is all cores.
        max_query_len: Tokens kept of each sentence; 0 is as in training.
        knowledge_segments: 0 for a text-only checkpoint that does not say so; -1 is as in training.
        mpp: For an objects model: the images' microns per pixel; 0 is the file's own, or else as in training.
    """

    def __init__(
        self,
        checkpoint: str | os.PathLike[str],
        *,
        device: str = "auto",
        precision: str = "auto",
        vocab: str | os.PathLike[str] = "",
        imsize: int = 0,
        threads: int = 0,
        max_query_len: int = 0,
        knowledge_segments: int = -1,
        mpp: float = 0,
    ) -> None:
        self._arguments = (
            _core.checkpoint_path(as_path("checkpoint", checkpoint)),
            str(device),  # This lets a torch.device stand for its name.
            str(precision),
            as_path("vocab", vocab),
            as_integer("imsize", imsize),
            as_integer("threads", threads),
            as_integer("max_query_len", max_query_len),
            as_integer("knowledge_segments", knowledge_segments),
            as_number("mpp", mpp),
        )
        self._model = _core.Predictor(*self._arguments)
        self._doubts: set[str] = set()

    def __getstate__(self) -> Any:
        """Lets a process pool take a Predictor. Each process loads the checkpoint again, so it must still be there."""
        return self._arguments

    def __setstate__(self, arguments: Any) -> None:
        self._arguments = arguments
        self._model = _core.Predictor(*arguments)
        self._doubts = set()

    @overload
    def predict(self, image: Image, texts: Texts, top_k: int = 1) -> Answers: ...
    @overload
    def predict(self, image: Batch, texts: Texts, top_k: int = 1) -> list[Answers]: ...
    def predict(self, image: Any, texts: Texts, top_k: int = 1) -> Answers | list[Answers]:
        """Gives an Answer for each text, with its `top_k` best boxes. The image is encoded once for all texts."""
        return self._ask(image, texts, as_integer("top_k", top_k))

    @overload
    def find_all(self, image: Image, texts: Texts) -> Answers: ...
    @overload
    def find_all(self, image: Batch, texts: Texts) -> list[Answers]: ...
    def find_all(self, image: Any, texts: Texts) -> Answers | list[Answers]:
        """Gives an Answer for each text, with every box that reaches the text's threshold, from dense or objects."""
        return self._ask(image, texts, None)

    def locate(self, image: Image, text: str | Query) -> Answer:
        """Gives the best box for one text in one image."""
        return self._ask_one(image, [as_query(text)], 1)[0]

    def threshold(self, text: str) -> float:
        """The least confidence at which a box for this text counts as found. Training fits it on held-out data."""
        return self._model.threshold(as_text(text))

    def doubt_about(self, text: str) -> str:
        """A warning if the text is unlike those that the model was trained on, and otherwise an empty string."""
        return self._model.doubt_about(as_text(text))

    def _ask(self, image: Any, texts: Texts, count: int | None) -> Answers | list[Answers]:
        is_list = isinstance(texts, Iterable) and not isinstance(texts, str)
        queries = [as_query(text) for text in texts] if is_list else [as_query(texts)]  # type: ignore[union-attr]
        if not is_batch(image):
            return self._ask_one(image, queries, count)
        results = []
        for index, one in enumerate(image):
            try:
                results.append(self._ask_one(one, queries, count))
            except InputError as error:
                raise InputError(f"image {index} of the batch: {error}") from None
        return results

    def _ask_one(self, image: Any, queries: list[tuple[str, list[str]]], count: int | None) -> Answers:
        source = as_source(image)
        results = self._model.answer(source, queries, count)
        for text, _ in queries:
            self._warn_once(text)
        return Answers(Answer(text, *result, source) for (text, _), result in zip(queries, results, strict=True))

    def _warn_once(self, text: str) -> None:
        doubt = self._model.doubt_about(text) if len(self._doubts) < MOST_DOUBTS else ""
        if doubt and doubt not in self._doubts:
            self._doubts.add(doubt)
            logging.getLogger("pathvg").warning(doubt)


def keep_freed_memory() -> None:
    """Makes work on a CPU faster, by having the process keep the memory that it frees, as the pathvg program does.

    This holds for the rest of the process's life, and for all its libraries, so pathvg does not do it unasked.
    """
    _core.keep_freed_memory()


def as_path(name: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be a path, not {type(value).__name__}")
    return os.path.expanduser(os.fsdecode(value))


def as_integer(name: str, value: Any) -> int:
    try:
        number = operator.index(int(value) if isinstance(value, float) and value.is_integer() else value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None
    if abs(number) >= 2**31:
        raise InputError(f"{name} is too large: {number}")
    return number


def as_number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number, not {value!r}") from None


def as_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"a text must be a string, not {type(text).__name__}")
    try:
        return text.encode().decode()
    except UnicodeEncodeError:
        raise InputError(f"the text {text!r} is not valid Unicode") from None


def as_query(query: object) -> tuple[str, list[str]]:
    if not isinstance(query, Query):
        return as_text(query), []
    sentences = [query.knowledge] if isinstance(query.knowledge, str) else query.knowledge
    return as_text(query.text), [as_text(sentence) for sentence in sentences]
