import ctypes
import gc
import io
import json
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from support import run

import pathvg

TEXTS = ["Gland", "Dense cluster of lymphocytes"]
HARDWARE = {"device": "cpu", "precision": "fp32", "threads": 1}


@pytest.fixture(scope="module")
def predictor(dense):
    return pathvg.Predictor(dense, **HARDWARE)


@pytest.fixture(scope="module")
def rgb(data):
    """It is not square, so that a mix-up of the axes shows."""
    return np.array(Image.open(data / "images/testA_00000.jpg"))[:70]


def numbers(answers):
    return [(answer.boxes.tolist(), answer.scores.tolist(), answer.heat.tolist()) for answer in answers]


def test_boxes_equal_the_commands(dense, predictor, rgb, tmp_path):
    Image.fromarray(rgb).save(tmp_path / "a.png")
    flags = ["--image", tmp_path / "a.png", "--text", TEXTS[0], "--text", TEXTS[1], "--top_k", 3, "--json"]
    hardware = [word for name, value in HARDWARE.items() for word in (f"--{name}", value)]
    lines = run("pathvg", "predict", "--checkpoint", dense, *flags, *hardware).splitlines()
    for image in (rgb, tmp_path / "a.png", str(tmp_path / "a.png")):
        for line, answer in zip(lines, predictor.predict(image, TEXTS, top_k=3), strict=True):
            expected = json.loads(line)["boxes"]
            assert answer.boxes.shape == (3, 4)
            assert answer.boxes.tolist() == [one["box"] for one in expected]
            assert answer.scores.tolist() == [one["score"] for one in expected]


def read_only(array):
    return np.frombuffer(array.tobytes(), np.uint8).reshape(array.shape)


FORMS = {
    "Fortran order": np.asfortranarray,
    "BGR reversed": lambda rgb: rgb[..., ::-1].copy()[..., ::-1],
    "upside down": lambda rgb: rgb[::-1].copy()[::-1],
    "read-only and mirrored": lambda rgb: read_only(rgb[:, ::-1])[:, ::-1],
    "every other pixel": lambda rgb: rgb.repeat(2, 0).repeat(2, 1)[::2, ::2],
    "a crop": lambda rgb: np.pad(rgb, ((3, 3), (5, 5), (0, 0)))[3:-3, 5:-5],
    "channels first": lambda rgb: rgb.transpose(2, 0, 1).copy(),
    "opaque RGBA": lambda rgb: np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)]),
    "floats": lambda rgb: rgb / 255,
    "half floats": lambda rgb: (rgb / 255).astype(np.float16),
    "big-endian 16 bits": lambda rgb: (rgb.astype(np.uint16) * 257).astype(">u2"),
    "PIL": Image.fromarray,
    "tensor": torch.from_numpy,
    "torchvision's tensor": lambda rgb: (torch.from_numpy(rgb).permute(2, 0, 1) / 255).requires_grad_(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_an_image_gives_the_same_answer(predictor, rgb, form):
    assert numbers(predictor.predict(FORMS[form](rgb), TEXTS, 2)) == numbers(predictor.predict(rgb, TEXTS, 2))


@pytest.mark.parametrize("mode", ["L", "P", "LA", "RGBA", "1", "I;16"])
def test_a_pil_image_gives_the_answer_of_its_file(predictor, rgb, mode, tmp_path):
    image = Image.fromarray(np.dstack([rgb, rgb[..., 0]]))
    image = Image.fromarray(rgb[..., 0].astype(np.uint16) * 250) if mode == "I;16" else image.convert(mode)
    image.save(tmp_path / "a.png")
    assert numbers(predictor.predict(image, TEXTS)) == numbers(predictor.predict(tmp_path / "a.png", TEXTS))


def test_a_batch_gives_each_images_own_answers(predictor, rgb):
    images = np.stack([rgb, rgb[::-1]])
    expected = [numbers(predictor.predict(image, TEXTS)) for image in images]
    assert expected[0] != expected[1]
    for batch in (images, list(images), iter(images), torch.from_numpy(images).permute(0, 3, 1, 2)):
        assert [numbers(answers) for answers in predictor.predict(batch, TEXTS)] == expected
    assert predictor.predict([], TEXTS) == []


def test_a_column_of_paths_is_a_batch(predictor, data):
    paths = sorted(map(str, data.glob("images/testA*")))
    expected = [numbers(predictor.predict(path, TEXTS)) for path in paths]
    for column in (np.array(paths), pd.Series(paths)):
        assert [numbers(answers) for answers in predictor.predict(column, TEXTS)] == expected


def test_find_all_keeps_what_reaches_the_threshold(predictor, rgb):
    [best] = predictor.predict(rgb, "Gland", 1000)
    [found] = predictor.find_all(rgb, "Gland")
    assert np.array_equal(found.boxes, best.boxes[best.scores >= predictor.threshold("Gland")])
    assert predictor.locate(rgb, "Gland").boxes.tolist() == best.boxes[:1].tolist()


def test_knowledge_reaches_the_model(predictor, rgb):
    plain, explained = predictor.predict(rgb, ["Gland", pathvg.Query("Gland", "dark nuclei")])
    assert plain.scores != explained.scores


def test_an_unknown_text_is_warned_of_once(dense, rgb, caplog):
    pathvg.Predictor(dense, **HARDWARE).predict([rgb, rgb], "Zebra")
    assert caplog.text.lower().count("warning") == 1


@pytest.mark.parametrize(
    ("image", "texts", "top_k", "cause"),
    [
        (np.zeros((8, 8, 5), np.uint8), "Gland", 1, r"not \[8, 8, 5\]"),
        (np.zeros(8, np.uint8), "Gland", 1, "shape"),
        (np.zeros((0, 8, 3), np.uint8), "Gland", 1, "empty"),
        (np.zeros((8, 8, 3), np.int64), "Gland", 1, "not int64"),
        (np.full((8, 8, 3), 200.0), "Gland", 1, "from 0 to 1"),
        (np.full((8, 8, 3), np.nan), "Gland", 1, "from 0 to 1"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000, 3)), "Gland", 1, "200 megapixels"),
        (np.broadcast_to(np.float32(0), (200_000, 200_000, 3)), "Gland", 1, "200 megapixels"),
        (None, "Gland", 1, "not NoneType"),
        (b"\x89PNG", "Gland", 1, "not bytes"),
        ("absent-\udcff.png", "Gland", 1, "absent-"),
        ([np.zeros((8, 8), np.uint8), "absent.png"], "Gland", 1, "image 1 of the batch"),
        (np.zeros((8, 8), np.uint8), " ", 1, "empty"),
        (np.zeros((8, 8), np.uint8), [3], 1, "not int"),
        (np.zeros((8, 8), np.uint8), "\ud800", 1, "Unicode"),
        (np.zeros((8, 8), np.uint8), "Gland", 0, "at least 1"),
        (np.zeros((8, 8), np.uint8), "Gland", 1.5, "whole number"),
    ],
)
def test_bad_input_is_an_input_error(predictor, image, texts, top_k, cause):
    with pytest.raises(pathvg.InputError, match=cause):
        predictor.predict(image, texts, top_k)


def test_bad_options_are_input_errors(dense, tmp_path):
    for checkpoint, options in [(tmp_path, {}), (None, {}), (dense, {"precision": "int4"}), (dense, {"imsize": "x"})]:
        with pytest.raises(pathvg.InputError):
            pathvg.Predictor(checkpoint, **options)


def test_answers_show_as_pictures(predictor, rgb):
    before = rgb.copy()
    answers = predictor.predict(rgb, ["<b>Gland</b>"])
    shown = np.array(Image.open(io.BytesIO(answers[0]._repr_png_())))
    assert np.array_equal(shown, answers[0].picture())
    assert (shown != rgb).any() and np.array_equal(rgb, before)
    assert answers[0].heat_picture().shape == rgb.shape
    assert "&lt;b&gt;Gland" in answers._repr_html_() and "<b>" not in answers._repr_html_()


def test_four_threads_share_a_predictor(dense, predictor, rgb):
    images = [np.roll(rgb, shift, 1) for shift in range(40)]
    expected = [numbers(predictor.predict(image, TEXTS, 3)) for image in images]
    fresh = pathvg.Predictor(dense, **HARDWARE)  # Its first calls also race to pack its weights.
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda image: numbers(fresh.predict(image, TEXTS, 3)), images * 3)) == expected * 3


def test_a_call_lets_other_threads_run(predictor, rgb):
    """With this interval, Python never takes the GIL from a thread, so the watcher runs only if the call lets go."""
    seen = []
    go = threading.Event()
    watcher = threading.Thread(target=lambda: (go.wait(), seen.append(True)))
    watcher.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        predictor.predict(rgb, TEXTS * 200)
        assert seen
    finally:
        sys.setswitchinterval(interval)
        watcher.join()


class MallocInfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in ["a", "b", "c", "d", "mapped", "e", "f", "in_use", "g", "h"]]


def memory_in_use():
    """The bytes that glibc has handed out, and the blocks that Python has."""
    gc.collect()
    read = ctypes.CDLL(None).mallinfo2
    read.restype = MallocInfo
    info = read()
    return np.array([info.mapped + info.in_use, sys.getallocatedblocks()])


def test_ten_thousand_calls_leak_nothing(predictor, rgb):
    def call(times):
        for index in range(times):
            predictor.predict(rgb if index % 2 else rgb[::-1], "Gland")
            if index % 10 == 0:
                with pytest.raises(pathvg.InputError):
                    predictor.predict(rgb, "")

    call(200)
    references, before = sys.getrefcount(rgb), memory_in_use()
    call(10_000)
    grown_bytes, grown_blocks = memory_in_use() - before
    # The smallest block that malloc hands out takes 32 bytes, so one lost in each call would be 320,000.
    assert grown_bytes < 30_000 and grown_blocks < 500
    assert sys.getrefcount(rgb) == references


def test_a_predictor_can_be_pickled_for_a_process_pool(predictor, rgb):
    copy = pickle.loads(pickle.dumps(predictor))
    np.testing.assert_array_equal(copy.locate(rgb, "Gland").boxes, predictor.locate(rgb, "Gland").boxes)
