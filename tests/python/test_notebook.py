import nbformat
from nbclient import NotebookClient
from support import ROOT

CHECKS = """
assert min(row["Acc@0.50"] - row["text_alone/Acc@0.50"] for row in scores) > 0.3
assert answers[0].boxes.shape == (1, 4) and answers[0].heat.shape == (20, 20)
assert len(found) == sum(row["count"] for row in found.summary)
assert min(row["F1"] for row in quality) > 0.7
"""


def test_the_notebook_runs_and_its_model_learns(tmp_path):
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS))
    NotebookClient(notebook, timeout=800, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert any("image/png" in one for one in shown)
    assert any("per_mm2" in one.get("text/html", "") for one in shown)
