import json
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
from support import run

import pathvg


class AlwaysYes(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(
            json.dumps({"choices": [{"message": {"content": '{"answer": "yes", "evidence": 1}'}}]}).encode()
        )


def test_ask_gives_a_table_that_can_be_scored(data, dense, tmp_path):
    questions = tmp_path / "questions.csv"
    questions.write_text(
        "Slide,Question,A,B,Answer\ntestA_00000,Any gland?,yes,no,A\ntestA_00001,Any gland?,yes,no,B\n"
    )
    # The server is a thread of this process, so it can answer only because the call lets go of the GIL.
    with ThreadingHTTPServer(("127.0.0.1", 0), AlwaysYes) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            model = {"endpoint": f"http://127.0.0.1:{server.server_port}", "llm": "mock"}
            navigator = {"checkpoint": dense, "tile_size": 96, "device": "cpu"}
            answers = pathvg.ask(slide=data / "images", questions=questions, output_dir=tmp_path, **model, **navigator)
        finally:
            server.shutdown()
    assert pd.DataFrame(answers)[["Answer", "status"]].values.tolist() == [["yes", "answered"]] * 2
    assert pathvg.score(questions=questions, predictions=tmp_path)[0]["accuracy"] == 0.5


def test_reports_are_learnt_written_and_scored(data, tmp_path):
    run("oracle_probe", "tiny_encoder", tmp_path / "encoder")
    features = tmp_path / "features"
    pathvg.embed(encoder=tmp_path / "encoder", slide=data / "images", tile_size=48, output_dir=features, device="cpu")
    labels = tmp_path / "labels.csv"
    labels.write_text("slide,label\n" + "".join(f"train_{number:05},kind {number % 2}\n" for number in range(8)))
    model = pathvg.report_train(
        reports=labels, features=features, batch_size=2, epochs=2, output_dir=tmp_path / "model"
    )
    written = pd.DataFrame(pathvg.report_write(checkpoint=model, features=features, output_dir=tmp_path / "out"))
    right = written.query("name.str.startswith('train')")["report"] == ["kind 0", "kind 1"] * 4
    scores = pd.DataFrame(pathvg.score(reports=labels, predictions=tmp_path / "out")).set_index("name")
    assert scores.loc["exact", "value"] == right.mean()


def test_diagnoses_give_a_row_for_each_policy(tmp_path):
    (tmp_path / "results.csv").write_text("case,model,gt\na,positive,positive\nb,,negative\n")
    table = pd.DataFrame(pathvg.score(diagnoses=tmp_path / "results.csv"))
    assert table.set_index("empty_cells")["accuracy"].to_dict() == {"dropped": 1, "negative": 1, "wrong": 0.5}


def test_a_viewing_is_reviewed_imported_and_exported(data, tmp_path):
    (tmp_path / "log.csv").write_text("time,x,y,width,height,downsample\n0,2,4,20,10,2\n3,0,0,9,9,2\n")
    slide = data / "images" / "testA_00000.jpg"
    [action] = pathvg.viewing(log=tmp_path / "log.csv", slide=slide, objective=20, output_dir=tmp_path / "out")
    assert (action["kind"], action["magnification"], action["seconds"], action["x2"]) == ("inspect", 10, 3, 22)

    def accept_and_finish(address):
        decision = json.dumps({"verdict": "accepted", "box": [2, 4, 22, 14], "text": "Gland"}).encode()
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for path in ("/regions/1?", "/finish?"):
            without_proxy.open(address.replace("/?", path), decision).close()

    [progress] = pathvg.review(tmp_path / "out", callback=accept_and_finish)
    assert (progress["regions"], progress["accepted"]) == (1, 1)
    assert pathvg.import_(review=tmp_path / "out", output_dir=tmp_path / "set")[0]["rows"] == 1
    cases = pathvg.export(review=tmp_path / "out", output=tmp_path / "cases")
    assert (cases / "testA_00000" / "conversation.json").exists()
