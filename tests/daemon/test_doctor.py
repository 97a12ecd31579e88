import pytest

from tests.support.loopback import Answer

MODEL = "anthropic:claude-sonnet-5-6"


@pytest.fixture
def doctor(cli):
    def examine():
        ran = cli("doctor", "--json")
        return ran.status, {each["name"]: each["detail"] for each in ran.json if each["result"] != "ok"}

    return examine


def test_empty_memory_is_only_a_warning_and_no_check_pays_for_a_call(doctor, client, repo, model):
    status, faults = doctor()
    assert (status, "roundtable import" in faults["memory"]) == (0, True)
    repo.record("0001-queue.md", "Queue jobs in the database", "No broker.")
    client.import_records()
    status, faults = doctor()
    assert (status, "memory" in faults, model.calls) == (0, False, [])


def test_each_fault_is_named_though_there_are_several(doctor, daemon, repo, model, monkeypatch):
    repo.write(".roundtable/policy.toml", "[gates]\nquorum = 1\n")
    monkeypatch.setitem(model.routes, "/v1/models/claude-sonnet-5-6", Answer("invalid x-api-key", status=401))
    daemon.home.owner_token.chmod(0o644)
    try:
        status, faults = doctor()
    finally:
        daemon.home.owner_token.chmod(0o600)
    assert status == 1
    assert "quorum" in faults["policy"]
    assert "mode 600" in faults["home"]
    assert "invalid x-api-key" in faults[MODEL]
