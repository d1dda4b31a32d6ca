import json
import subprocess
from pathlib import Path

TESTS = Path(__file__).parents[1]
HARD_TEXTS = [
    "Crème brûlée naïve Ångström İstanbul ǅ ß ẞ ﬁbrosis",
    "e\u0301 a\u0308\u0323 \u0301alone",
    "肿瘤细胞abc位于左上角。がぎ カタカナ 한국어 \U00020000\uf900",
    "ΟΔΟΣ Σίσυφος Ёлка هَذَا हिन्दी ไทย",
    "a\u200bb\u00adc\u00a0d\u2028e\u3000f\tg\r\nh\x00i\ufffdj\x85k\x0bl\ue000m\ufeffn",
    "5µm ±2° 10×20 ½ ² $5+3^2=`x`|~ “quoted” – dash… 🔬👍🏽",
    "x" * 100 + " " + "x" * 101,
    "",
]


def run(*command):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stderr
    return result


def read_rows(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]
