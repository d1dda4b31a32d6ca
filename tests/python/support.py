import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
TINY = ROOT / "tests/support/tiny.json"


def run(*command, **options):
    """The standard output of a command that must succeed."""
    words = [word.__fspath__() if hasattr(word, "__fspath__") else str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def read_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
