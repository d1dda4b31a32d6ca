"""Turns what users hold an image in into what the model takes: a path, or bytes of the shape [H, W, C]."""

import os
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathvg._errors import InputError

Source = str | NDArray[np.uint8]

CHANNEL_COUNTS = (1, 3, 4)
# The model has this limit too. Here it keeps a whole slide from being converted first.
MOST_PIXELS = 200_000_000


def is_instance(value: object, module: str, name: str) -> bool:
    """Tests for a type without importing its library: if the user has not imported it, the value is not of it."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_batch(images: object) -> bool:
    if hasattr(images, "ndim"):
        is_column_of_paths = images.ndim == 1 and getattr(getattr(images, "dtype", None), "kind", "") in ("O", "U", "T")
        return bool(images.ndim == 4 or is_column_of_paths)
    return isinstance(images, Iterable) and not isinstance(images, str | bytes | os.PathLike)


def as_source(image: Any) -> Source:
    if isinstance(image, str | os.PathLike):
        return os.path.abspath(os.path.expanduser(image))
    if is_instance(image, "PIL.Image", "Image"):
        return as_bytes(channels_last(array_of_pil(image)))
    if is_instance(image, "torch", "Tensor"):
        # NumPy has no bfloat16.
        array = (image.float() if image.is_floating_point() else image).numpy(force=True)
        return as_bytes(channels_last(array, prefers_first=True))
    if not hasattr(image, "__array__"):
        raise InputError(f"an image must be a path, an array, a PIL image or a tensor, not {type(image).__name__}")
    return as_bytes(channels_last(np.asarray(image)))


def array_of_pil(image: Any) -> NDArray[Any]:
    # Pillow's own conversion would clip values of more than 8 bits, and so give a white image.
    is_plain = image.mode in ("RGB", "RGBA", "L") and "transparency" not in image.info
    try:
        return np.asarray(image if is_plain or image.mode.startswith(("I", "F")) else image.convert("RGBA"))
    except (OSError, ValueError) as error:
        raise InputError(f"the PIL image cannot be read: {error}") from error


def channels_last(array: NDArray[Any], prefers_first: bool = False) -> NDArray[Any]:
    """`prefers_first` decides for the few shapes that can be read both ways, such as [3, H, 4]."""
    if array.ndim == 2:
        return array[:, :, None]
    could_be_first, could_be_last = (array.ndim == 3 and array.shape[axis] in CHANNEL_COUNTS for axis in (0, -1))
    if could_be_first and (prefers_first or not could_be_last):
        return array.transpose(1, 2, 0)
    if not could_be_last:
        raise InputError(
            f"an image must have the shape [H, W], [H, W, C] or [C, H, W], with 1, 3 or 4 channels, not "
            f"{list(array.shape)}"
        )
    return array


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    if array.size == 0:
        raise InputError(f"the image is empty: it is {array.shape[1]}x{array.shape[0]} pixels")
    if array.shape[0] * array.shape[1] > MOST_PIXELS:
        size = f"{array.shape[1]}x{array.shape[0]}"
        raise InputError(f"{size} is past the limit of 200 megapixels; for a slide, use pathvg.search")
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind == "u" and array.dtype.itemsize == 2:
        return np.rint(array / np.float32(257)).astype(np.uint8)  # 65535 / 257 is exactly 255.
    if array.dtype.kind != "f":
        raise InputError(f"an image's values must be uint8, uint16, or floats from 0 to 1, not {array.dtype}")
    # Resampling may overshoot by a rounding error. Anything further out is on another scale, or has been normalised.
    low, high = array.min(), array.max()
    if not (low > -0.5 / 255 and high < 1 + 0.5 / 255):
        raise InputError(
            f"an image of floats must lie from 0 to 1, and this goes from {low:.3g} to {high:.3g}; pass it as uint8, "
            "and do not normalise it"
        )
    return np.rint(array * np.float32(255)).astype(np.uint8)
