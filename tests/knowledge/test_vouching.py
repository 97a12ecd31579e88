import pytest

from roundtable.client import Request
from tests.knowledge.helpers import add, post


@pytest.mark.parametrize("edit", ["Anything may be pushed.", "**Retracted**: 2026-01-02 - Anything may be pushed."])
def test_a_persons_retraction_does_not_vouch_for_an_edit(client, repo, edit):
    written = add(client)
    file = repo.path / written["source"]
    file.write_text(file.read_text().replace("\n\n", f"\n\n{edit}\n\n", 1))
    [warning] = post(client, "/retract", entry=written["stem"], reason="It was wrong.")["warnings"]
    trusted = client.send(Request("GET", f"/v1/memory/{written['id']}"))
    assert "roundtable import" in warning
    assert (trusted["pending"], trusted["status"], "pushed" in trusted["text"]) == ("edited", "accepted", False)
