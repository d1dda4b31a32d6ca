import inspect
import os
import re
import signal
import socket
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from support import ROOT, TINY, read_rows, run

import pathvg
from pathvg._options import function_of_command

CPU = {"device": "cpu", "threads": 1}


def test_each_command_of_the_program_has_a_function_with_its_settings():
    commands = re.findall(r"^## pathvg (.+)$", run("pathvg", "--help_markdown"), re.MULTILINE)
    assert {*commands, "jsonl2pth"} == set(function_of_command)
    assert set(function_of_command.values()) < set(pathvg.__all__)
    assert "max_minutes" in inspect.signature(pathvg.train).parameters
    assert "text: What to find" in pathvg.search.__doc__


def test_the_types_of_the_settings_are_up_to_date():
    printed = run(sys.executable, ROOT / "scripts/python_settings.py")
    assert (ROOT / "python/pathvg/_settings.py").read_text() == printed


def test_training_equals_the_commands_and_calls_back(data, tmp_path):
    seen = []
    trained = pathvg.train(
        config=TINY,
        data_root=data,
        output_dir=tmp_path / "python",
        lr=np.float64(2e-3),
        max_steps=np.int64(7),
        callback=lambda row: seen.append((row, threading.current_thread())),
    )
    flags = ["--data_root", data, "--output_dir", tmp_path / "command", "--lr", 2e-3, "--max_steps", 7]
    run("pathvg", "train", "--config", TINY, *flags)
    assert trained.last_checkpoint.read_bytes() == (tmp_path / "command/checkpoint_last.safetensors").read_bytes()
    assert seen == [(row, threading.main_thread()) for row in trained]
    table = pd.DataFrame(trained)
    assert table["step"].iloc[-1] == trained.steps == 7
    assert table["val/Acc@0.50"].iloc[-1] == read_rows(trained.folder / "metrics.jsonl")[-1]["val"]["Acc@0.50"]


def press_ctrl_c(*_):
    os.kill(os.getpid(), signal.SIGINT)


def divide_by_zero(*_):
    return 1 / 0


@pytest.mark.parametrize(("stop", "error"), [(press_ctrl_c, KeyboardInterrupt), (divide_by_zero, ZeroDivisionError)])
def test_an_interrupted_run_is_saved_and_ends_as_an_unbroken_one(data, tmp_path, stop, error):
    settings = {"config": TINY, "data_root": data, "max_steps": 12}
    whole = pathvg.train(**settings, output_dir=tmp_path / "whole")
    with pytest.raises(error):
        pathvg.train(**settings, output_dir=tmp_path / "stopped", callback=stop)
    assert threading.active_count() == 1
    assert read_rows(tmp_path / "stopped/metrics.jsonl") == read_rows(whole.folder / "metrics.jsonl")[:1]
    assert (tmp_path / "stopped/checkpoint_last.safetensors").exists()
    resumed = pathvg.train(resume=tmp_path / "stopped")
    assert resumed.last_checkpoint.read_bytes() == whole.last_checkpoint.read_bytes()


def test_ctrl_c_stops_every_long_command_and_leaves_no_result(data, dense, tmp_path):
    """Uninterrupted, each of these calls would take minutes or more, and write its result."""
    rows = (data / "testA.jsonl").read_text().splitlines()
    many = [row.replace('"expression":["', f'"expression":["{copy} ') for copy in range(3000) for row in rows]
    (tmp_path / "many.jsonl").write_text("\n".join(many))
    slide = pathvg.synth(slide=tmp_path / "a.tif", slide_width=4096, slide_height=4096, tissue_share=1)
    model = {"checkpoint": dense, "imsize": 512, "batch_size": 1, **CPU}
    calls = {
        "train.jsonl": lambda out: pathvg.synth(output_dir=out, train_images=100_000),
        "eval_results.json": lambda out: pathvg.evaluate(test_split=tmp_path / "many.jsonl", output_dir=out, **model),
        "regions.json": lambda out: pathvg.search(slide=slide, text="Gland", tile_size=32, output_dir=out, **model),
    }
    for result, call in calls.items():
        timer = threading.Timer(1.5, press_ctrl_c)
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            call(tmp_path / f"out-{result}")
        timer.join()
        assert threading.active_count() == 1
        assert not (tmp_path / f"out-{result}" / result).exists()


def test_ctrl_c_does_not_wait_for_a_chat_request(tmp_path):
    """The server never answers, so the request ends only if pathvg hangs up."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        endpoint = f"http://127.0.0.1:{server.getsockname()[1]}"
        (tmp_path / "rows.jsonl").write_text('{"image": "a.png", "bbox": [0, 0, 1, 1], "expression": "Gland"}')
        heard = []

        def listen():
            with server.accept()[0] as connection:
                connection.settimeout(60)
                press_ctrl_c()
                while connection.recv(4096):
                    pass
                heard.append("hung up")

        listener = threading.Thread(target=listen)
        listener.start()
        with pytest.raises(KeyboardInterrupt):
            pathvg.knowledge(
                input_jsonl=tmp_path / "rows.jsonl", output_jsonl=tmp_path / "out.jsonl", endpoint=endpoint
            )
        listener.join()
    assert heard == ["hung up"]


def test_a_second_run_in_the_process_is_refused(data, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(pathvg.InputError, match="another run is training"):
        pathvg.train(
            config=TINY,
            data_root=data,
            output_dir="~/first",
            callback=lambda _: pathvg.train(config=TINY, data_root=data, output_dir="~/second"),
        )
    assert [folder.name for folder in tmp_path.iterdir()] == ["first"]


def test_evaluation_is_a_table_of_what_it_writes(data, dense, tmp_path):
    result = pathvg.evaluate(checkpoint=dense, test_split=["testA", "testB"], by="image", output_dir=tmp_path, **CPU)
    table = pd.DataFrame(result).set_index("split")
    predictions = pd.DataFrame(result.predictions)
    written = pd.read_json(tmp_path / "predictions_testB.jsonl", lines=True, precise_float=True)
    assert list(table.index) == ["testA", "testB"]
    assert table.loc["testB", "Mean_iou"] == pytest.approx(written["iou"].mean())
    corners = predictions.query("split == 'testB'")[["pred_x1", "pred_y1", "pred_x2", "pred_y2"]]
    assert corners.values.tolist() == written["pred_box"].tolist()
    by_image = pd.DataFrame(result.by).set_index("value")["Mean_iou"]
    assert by_image.to_dict() == pytest.approx(predictions.groupby("image")["iou"].mean().to_dict())


def test_a_search_gives_the_tables_of_its_files(dense, tmp_path, caplog):
    slide = pathvg.synth(slide=tmp_path / "slides/a.tif", slide_width=1024, slide_height=1024, tissue_share=1)
    (tmp_path / "slides/broken.svs").write_text("no slide")
    settings = {"checkpoint": dense, "text": ["Gland", "Vessel"], "tile_size": 256, **CPU}
    found = pathvg.search(slide=slide.parent, min_score=0, top_k=3, output_dir=tmp_path / "out", **settings)
    assert len(found) > 0 and "1 of 2 slides failed" in caplog.text
    pd.testing.assert_frame_equal(
        pd.DataFrame(found).astype({"verdict": float}),
        pd.read_csv(tmp_path / "out/regions.csv"),
        check_dtype=False,
        atol=0.5,
    )
    summary = pd.DataFrame(found.summary)
    for column in ("tissue_mm2", "why_no_count"):
        pd.testing.assert_series_equal(summary[column], pd.read_csv(tmp_path / "out/summary.csv")[column])
    assert summary["tissue_mm2"].isna().tolist() == [False, False, True, True]
    assert summary["count"].isna().all(), "this model was never told that a text is absent"
    assert pathvg.search(slide=slide, min_score=1, **settings).to_pandas().columns.tolist() == found.columns
    with pytest.raises(pathvg.InputError, match="broken.svs"):
        pathvg.search(slide=tmp_path / "slides/broken.svs", **settings)
    assert pathvg.score(regions=tmp_path / "out/a", truth=slide.with_suffix(".geojson"))[0]["text"] == "Gland"


def test_embed_writes_a_file_for_each_slide(data, tmp_path):
    run("oracle_probe", "tiny_encoder", tmp_path / "encoder")
    image = data / "images/train_00000.jpg"
    table = pd.DataFrame(
        pathvg.embed(encoder=tmp_path / "encoder", slide=image, tile_size=32, output_dir=tmp_path, **CPU)
    )
    assert table["status"].tolist() == ["embedded"]
    assert pathvg.info(table["file"][0])["tiles"] == table["tiles"][0] > 0


def test_compare_agrees_with_numpy(data, tmp_path):
    runs, scores = [], {}
    for name, rate in [("slow_50%", 1e-3), ("fast_lr", 2e-2)]:
        for seed in (1, 2, 3):
            folder = tmp_path / f"{name}_seed{seed}"
            runs.append(pathvg.train(config=TINY, data_root=data, lr=rate, seed=seed, output_dir=folder))
            for row in pathvg.evaluate(checkpoint=folder, **CPU):
                scores.setdefault((name, row["split"]), []).append(row["Mean_iou"])
    # The order differs between the recipes, so only pairing by seed gives the right differences.
    comparison = pathvg.compare(runs[:3], *runs[:2:-1], metrics=["mean IoU"])
    assert [(row["recipe"], row["split"]) for row in comparison] == list(scores)
    for row in comparison:
        own = np.array(scores[row["recipe"], row["split"]])
        assert own.std() > 0
        assert [row["runs"], row["mean"], row["sd"]] == pytest.approx([3, own.mean(), own.std(ddof=1)], rel=1e-12)
        if row["recipe"] == "fast_lr":
            gains = own - scores["slow_50%", row["split"]]
            margin = 4.302652729749 * gains.std(ddof=1) / np.sqrt(3)  # Student's t for two degrees of freedom.
            actual = [row[f"difference{end}"] for end in ("", "_sd", "_low", "_high")]
            assert actual == pytest.approx([gains.mean(), gains.std(ddof=1), *(gains.mean() + [-margin, margin])])
    assert str(comparison) == run("pathvg", "compare", *runs, "--metrics", "Mean_iou")
    assert r"slow\_50\% & 3" in comparison.latex


def test_the_small_commands_return_their_results(data, dense, tmp_path):
    rows = len(read_rows(data / "testA.jsonl"))
    assert pathvg.info(dense)["model"] == "dense"
    assert pathvg.export(checkpoint=dense, output=tmp_path / "model.safetensors").is_file()
    assert pathvg.jsonl2pth(input_jsonl=data / "testA.jsonl", output_pth=tmp_path / "a.pth")["rows"] == rows
    assert {one["split"]: one["rows"] for one in pathvg.check(config=TINY, data_root=data)}["testA"] == rows
    assert len(pathvg.predict(checkpoint=dense, queries=data / "testA.jsonl", top_k=2, **CPU)) == 2 * rows
    terms = tmp_path / "terms.txt"
    terms.write_text("Gland - A ring.")
    counts = pathvg.knowledge(input_jsonl=data / "testA.jsonl", glossary=terms, output_jsonl=tmp_path / "a.jsonl")
    assert counts["had_knowledge"] == rows
    assert pathvg.bench(checkpoint=dense, data_root=data, tasks=["query"], repeats=1, **CPU)[0]["task"] == "query"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"epoch": 3}, 'did you mean "epochs"'),
        ({"lr": -1}, "lr must be at least 0"),
        ({"lr": float("nan")}, "lr must be a finite number"),
        ({"lr": {}}, "not dict"),
        ({"data_root": "absent"}, "absent"),
        ({"nproc_per_node": 2}, "one process"),
        ({"callback": 3}, "callback must be a function"),
    ],
)
def test_bad_settings_are_input_errors(tmp_path, settings, cause):
    with pytest.raises(pathvg.InputError, match=cause):
        pathvg.train(config="demo.json", output_dir=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()
