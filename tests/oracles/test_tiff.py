"""TIFF files as tifffile writes them. Each decodes to its own pixels, or is refused by name."""

import itertools

import numpy as np
import pytest
import tifffile
from helpers import run
from PIL import Image

ROWS, COLUMNS = np.mgrid[:70, :90]
PICTURE = np.stack([2 * COLUMNS + 20, 3 * ROWS + 10, 240 - ROWS - COLUMNS], -1).astype(np.uint8)
ALPHA = (40 + 2 * COLUMNS[..., None]).astype(np.uint8)
OVER_WHITE = PICTURE * (ALPHA / 255) + (255 - ALPHA)
# For each kind of extra sample, what is stored and what must be seen.
EXTRAS = {
    None: (PICTURE, PICTURE),
    "unspecified": (np.dstack([PICTURE, ALPHA]), PICTURE),
    "unassalpha": (np.dstack([PICTURE, ALPHA]), OVER_WHITE),
    "assocalpha": (np.dstack([(PICTURE * (ALPHA / 255)).round().astype(np.uint8), ALPHA]), OVER_WHITE),
}


def decoded(files):
    """Each file's pixels or refusal, read as an image and as a slide."""
    run("oracle_probe", "decode", *files)
    for file, reader in itertools.product(files, ["image", "slide"]):
        picture, refusal = (file.with_name(f"{file.name}.{reader}.{kind}") for kind in ("png", "txt"))
        yield file, np.array(Image.open(picture), dtype=float) if picture.exists() else refusal.read_text()


def orientation_tag(value):
    return [(274, "H", 1, value, False)]


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "zstd", "packbits"])
def test_lossless_layouts_decode_to_their_pixels(tmp_path, compression):
    expected = {}
    layouts = itertools.product(["contig", "separate"], [8, 16], range(1, 9), EXTRAS, [None, (32, 32)])
    for planes, bits, orientation, extra, tile in layouts:
        stored, seen = EXTRAS[extra]
        stored = stored if bits == 8 else stored.astype(np.uint16) * 257
        file = tmp_path / f"{planes}-{bits}-{orientation}-{extra}-{bool(tile)}.tif"
        tifffile.imwrite(
            file,
            stored if planes == "contig" else np.moveaxis(stored, -1, 0),
            photometric="rgb",
            planarconfig=planes,
            extrasamples=[extra] if extra else None,
            compression=compression,
            tile=tile,
            rowsperstrip=None if tile else 16,
            byteorder="<>"[orientation % 2],
            extratags=orientation_tag(orientation),
        )
        expected[file] = seen
    for file, result in decoded(list(expected)):
        assert not isinstance(result, str), result
        assert np.abs(result - expected[file]).max() <= 1, file.name


def test_other_colour_models_decode_to_their_pixels(tmp_path):
    grey = PICTURE[..., 0]
    as_rgb = np.dstack([grey] * 3)
    palette = np.stack([np.arange(256), 255 - np.arange(256), np.arange(256) // 2])
    kinds = {
        "grey": (grey, as_rgb, {}),
        "inverted": (255 - grey, as_rgb, {"photometric": "miniswhite"}),
        "bilevel": (grey > 99, 255 * (as_rgb > 99), {"photometric": "minisblack"}),
        "palette": (grey, palette.T[grey], {"photometric": "palette", "colormap": (palette * 257).astype(np.uint16)}),
        "inks": (np.dstack([255 - PICTURE, 0 * grey]), PICTURE, {"photometric": "separated"}),
        "jpeg": (PICTURE, PICTURE, {"photometric": "rgb", "compression": "jpeg"}),
    }
    expected = {}
    for (name, (stored, seen, options)), orientation, tile in itertools.product(
        kinds.items(), [1, 3, 6], [None, (32, 32)]
    ):
        file = tmp_path / f"{name}-{orientation}-{bool(tile)}.tif"
        layout = {"tile": tile} if tile else {"rowsperstrip": 16}
        tifffile.imwrite(file, stored, extratags=orientation_tag(orientation), **layout, **options)
        expected[file] = seen
    for file, result in decoded(list(expected)):
        assert not isinstance(result, str), result
        assert np.abs(result - expected[file]).mean() <= (3 if file.name.startswith("jpeg") else 0), file.name


@pytest.mark.parametrize("tile", [None, (32, 32)])
def test_the_rest_is_refused_by_name(tmp_path, tile):
    planes = np.moveaxis(PICTURE, -1, 0)
    kinds = {
        "JPEG 2000": (PICTURE, {"photometric": "rgb", "compression": "jpeg2000"}),
        "floating-point": (PICTURE.astype(np.float32), {"photometric": "rgb"}),
        "signed": (PICTURE.astype(np.int16), {"photometric": "rgb"}),
        "32 bits": (PICTURE.astype(np.uint32), {"photometric": "rgb"}),
        "grey channels": (planes, {"photometric": "minisblack", "ome": True, "metadata": {"axes": "CYX"}}),
        "separate grey": (PICTURE, {"photometric": "minisblack", "planarconfig": "contig"}),
    }
    causes = {}
    for number, (cause, (stored, options)) in enumerate(kinds.items()):
        tifffile.imwrite(tmp_path / f"{number}.tif", stored, tile=tile, **options)
        causes[tmp_path / f"{number}.tif"] = cause
    for file, result in decoded(list(causes)):
        assert isinstance(result, str), causes[file]
        assert causes[file] in result
