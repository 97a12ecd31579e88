"""How well decision records are read: `python benchmarks/records.py FOLDER`.

FOLDER holds the records and `expected.jsonl`, a line for each file: `file`, `title`, `status`, `date`,
`superseded_by`, and perhaps `also_ok` (other defensible statuses) or `skip` (the file is no record).
"""

import argparse
import json
import posixpath
import time
from collections import defaultdict
from pathlib import Path

from roundtable.base.text import decode
from roundtable.memory.records import date_order, parse_record, resolve_reference, skip_reason


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    labels = [json.loads(line) for line in (folder / "expected.jsonl").read_text("utf-8").splitlines()]
    texts = {label["file"]: decode((folder / label["file"]).read_bytes()) for label in labels}
    results: dict[str, list[bool]] = defaultdict(list)

    def score(measure: str, path: str, found: object, *right: object) -> None:
        results[measure].append(found in right)
        if found not in right:
            print(f"miss, {measure}: {path}: {found!r}, expected {right[0]!r}")

    started = time.perf_counter()
    day_first = {
        parent: date_order(text for path, text in texts.items() if posixpath.dirname(path) == parent)
        for parent in set(map(posixpath.dirname, texts))
    }
    for label in labels:
        path = label["file"]
        parent, name = posixpath.split(path)
        reason = skip_reason(texts[path], name)
        if label.get("skip"):
            score("non-records skipped", path, reason is not None, True)
            continue
        record = parse_record(texts[path], name, day_first=day_first[parent])
        successor = record.superseded_by and resolve_reference(record.superseded_by, path, texts)
        score("records kept", path, reason, None)
        score("titles", path, record.title, label["title"])
        score("statuses", path, record.status, label["status"], *label.get("also_ok", ()))
        score("dates", path, record.date and record.date.isoformat(), label["date"])
        score("successors", path, successor, label["superseded_by"])
    elapsed = time.perf_counter() - started

    for measure, outcomes in results.items():
        print(f"{measure:20} {sum(outcomes) / len(outcomes):7.1%}  ({sum(outcomes)} of {len(outcomes)})")
    print(f"{'time for a file':20} {elapsed / len(labels) * 1000:5.1f} ms")


if __name__ == "__main__":
    main()
