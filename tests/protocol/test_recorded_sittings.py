"""The sittings in transcripts/ came from a real model. Today's rules must take each to the same end."""

from pathlib import Path

import pytest

from roundtable.protocol.transcript import Transcript, replay

FOLDER = Path(__file__).parents[2] / "transcripts"
ENDINGS = {
    "rejected-two-to-one": ("reject", False, 1),
    "choice-with-no-good-option": ("reject", False, 1),
    "irreversible-in-two-rounds": ("reject", False, 2),
    "accepted-as-amended": ("accept", True, 2),
    "revised-by-the-caller": ("reject", False, 2),
}


@pytest.mark.parametrize("name", sorted({*ENDINGS, *(file.stem for file in FOLDER.glob("*.json"))}))
def test_a_recorded_sitting_replays_to_the_same_end(name):
    transcript = Transcript.model_validate_json((FOLDER / f"{name}.json").read_bytes())
    result = replay(transcript)
    assert result.difference is None
    assert (result.gate.ruling.choice, result.gate.ruling.amended, len(result.gate.rounds)) == ENDINGS[name]
    assert transcript.models
