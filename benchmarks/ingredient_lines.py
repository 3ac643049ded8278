"""Scores the normaliser on labelled ingredient lines.

python benchmarks/ingredient_lines.py DOCKET SHARED [--show N] [SOURCE...]

A label is free text, such as "anchovy fillets in oil". Its noun is the last word, before any preposition, that is not
a form (fillets, leaves). A line is right if the words that docket matched include that noun, or that of one alternative
in the label, and every match shares a word with the label. It is missed if nothing matched, and wrong otherwise.
"""

import argparse
import csv
import gzip
import json
import re
import subprocess
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

TUNING = ["nyt", "allrecipes"]
HELD_OUT = ["bbc", "cookstr", "tastecooking"]
FORM_WORDS = """leaves sprigs stalks stems sticks ribs heads bulbs root pods florets spears tips slices pieces chunks
cubes wedges strips rings sheets halves fillets filets meat flakes kernels zest peel rind threads caps tops granules
cutlets tails links segments twists quarters rounds bars bags"""


def words(text: str) -> list[str]:
    """Lower case, without accents, and cut so that a plural equals its singular."""
    plain = unicodedata.normalize("NFKD", text.lower().replace("’", "").replace("'", "")).encode("ascii", "ignore")
    return [re.sub(r"(ves|ve|f|ies|ie|y|es|e|s)$", "", word) for word in re.findall(r"[a-z]+", plain.decode())]


FORMS = set(words(FORM_WORDS))


def verdict(label: str, matches: list[str]) -> str:
    if not matches:
        return "missed"
    subject = re.split(r" (?:packed in|in|with|without|for|from) ", label.lower())[0]
    parts = [words(part) for part in re.split(r"\bor\b|\band\b|[,/&]", subject)]
    nouns = {([word for word in part if word not in FORMS] or part)[-1] for part in parts if part}
    matched = [set(words(match)) for match in matches]
    right = any(nouns & match for match in matched) and all(match & set(words(label)) for match in matched)
    return "right" if right else "wrong"


def score(docket: Path, table: Path, show: int) -> Counter[str]:
    with gzip.open(table, "rt", encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["input"].strip()]
    # Some of the files write 1¼ as 1#1$4.
    lines = [re.sub(r"#(\d+)\$(\d+)", r" \1/\2", " ".join(row["input"].split())) for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "lines.txt")
        path.write_text("\n".join(lines), encoding="utf-8")
        answers = json.loads(subprocess.check_output([docket, "--json", "corpus", "match", path]))
    verdicts: Counter[str] = Counter()
    faults: Counter[tuple[str, str, str]] = Counter()
    for row, answer in zip(rows, answers, strict=True):
        matches = [match["words"] for match in answer["matches"]]
        verdicts[outcome := verdict(row["name"], matches)] += 1
        faults[outcome, row["name"].lower(), " + ".join(matches)] += outcome != "right"
    for (outcome, label, matched), count in faults.most_common(show):
        print(f"  {count} {outcome}: {label} <- {matched}")
    return verdicts


def report(name: str, verdicts: Counter[str]) -> None:
    shares = "  ".join(f"{kind} {verdicts[kind] / verdicts.total():6.2%}" for kind in ["right", "wrong", "missed"])
    print(f"{name:<14} {verdicts.total():6} lines  {shares}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("docket", type=Path)
    parser.add_argument("shared", type=Path)
    parser.add_argument("sources", nargs="*", default=TUNING + HELD_OUT)
    parser.add_argument("--show", type=int, default=0, help="list the commonest faults of the tuning files")
    options = parser.parse_args()
    held_out: Counter[str] = Counter()
    for source in options.sources:
        table = options.shared / "data" / "bench" / f"ingredient-lines-{source}.csv.gz"
        verdicts = score(options.docket.resolve(), table, options.show if source in TUNING else 0)
        report(source, verdicts)
        held_out += verdicts if source in HELD_OUT else Counter()
    if held_out:
        report("all held out", held_out)


if __name__ == "__main__":
    main()
