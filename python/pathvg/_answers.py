"""What a Predictor returns, and how that looks in a notebook."""

import base64
import html
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pathvg import _core
from pathvg._errors import InputError
from pathvg._images import Source

MOST_PICTURES = 12


@dataclass(frozen=True, eq=False)
class Answer:
    """The boxes for one text in one image. In Jupyter it shows itself as a picture.

    Attributes:
        text: What was asked for.
        boxes: [K, 4]: x1, y1, x2, y2 in the image's pixels, best first. From `find_all`, K may be 0.
        scores: [K]: each box's confidence, from 0 to 1. A model that gives a single box always gives 1.
        heat: [rows, columns]: where the model looks, as a probability for each position of its grid.
        heat_extent: The x1, y1, x2, y2 that the grid covers. It overhangs an image that is not square.
        outlines: From an objects model, a list of rings for each box: the outer one and then the holes, each [N, 2].
            A model that was taught only with points gives one ring of one point.
    """

    text: str
    boxes: NDArray[np.float64]
    scores: NDArray[np.float64]
    heat: NDArray[np.float32] = field(repr=False)
    heat_extent: tuple[float, float, float, float] = field(repr=False)
    outlines: list[list[NDArray[np.float64]]] = field(repr=False)
    _image: Source = field(repr=False)

    def picture(self) -> NDArray[np.uint8]:
        """The image with the outlines or the boxes on it, as RGB.

        An answer refers to its image and holds no copy, so this shows the array or the file as it is now.
        """
        if self.outlines:
            return _core.draw_outlines(self._image, self._polygons())
        return _core.draw_boxes(self._image, list(zip(self.boxes.tolist(), self.scores.tolist(), strict=True)))

    def labels(self) -> NDArray[np.int32]:
        """A label picture of the image's size: 0 is background, and outline number k, counted from 1, has k."""
        if len(self.outlines) != len(self.boxes):
            raise InputError("a model of boxes gives no outlines; train one with objects.json")
        return _core.draw_labels(self._image, self._polygons())

    def heat_picture(self) -> NDArray[np.uint8]:
        """The image in grey, coloured where the model looks, as RGB."""
        return _core.draw_heat(self._image, self.heat, self.heat_extent)

    def _polygons(self) -> list[list[list[list[float]]]]:
        return [[ring.tolist() for ring in rings] for rings in self.outlines]

    def _repr_png_(self) -> bytes:
        return _core.encode_picture(self.picture(), 512, ".png")


class Answers(list[Answer]):
    """An Answer for each text, in order. In Jupyter it shows itself as a row of pictures."""

    def _repr_html_(self) -> str:
        figures = [figure_of(answer) for answer in self[:MOST_PICTURES]]
        if len(self) > MOST_PICTURES:
            figures.append(f"<p>and {len(self) - MOST_PICTURES} more</p>")
        return f'<div style="display:flex;flex-wrap:wrap;gap:8px">{"".join(figures)}</div>'


def figure_of(answer: Answer) -> str:
    picture = base64.b64encode(_core.encode_picture(answer.picture(), 320, ".jpg")).decode()
    best = f"best score {answer.scores[0]:.2f}" if len(answer.scores) else "not found"
    return (
        f'<figure style="margin:0;max-width:320px"><img src="data:image/jpeg;base64,{picture}" alt="The boxes">'
        f"<figcaption>{html.escape(answer.text)} ({best})</figcaption></figure>"
    )
