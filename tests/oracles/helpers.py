import json
import subprocess
from pathlib import Path

TESTS = Path(__file__).parents[1]


def run(*command):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stderr
    return result


def read_rows(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]
