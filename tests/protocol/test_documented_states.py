import re
from pathlib import Path

from roundtable.protocol.fold import TRANSITIONS


def test_the_manuals_diagram_has_every_change_of_state():
    manual = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    drawn = {(before, event): after for before, after, event in re.findall(r"(\w+) --> (\w+): (\w+)", manual)}
    assert drawn == {step: after for step, after in TRANSITIONS.items() if after != step[0]}
