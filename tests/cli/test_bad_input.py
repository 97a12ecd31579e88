import pytest

from roundtable.base import limits

ASK = ("ask", "Add a footer?")
CASES = {
    "empty question": (("ask", " "), 1, "question: must not be empty"),
    "duplicate options": ((*ASK, "--option", "Red", "--option", "red"), 1, "duplicate"),
    "unknown kind": ((*ASK, "--kind", "whim"), 1, "whim"),
    "unknown id": (("show", "g-nothing"), 1, "no gate 'g-nothing'"),
    "bytes that are no text": ((*ASK, "--proposal", "caf\udce9"), 1, "not UTF-8"),
    "empty proposal": ((*ASK, "--proposal", ""), 1, "proposal is empty"),
    "empty pipe": ((*ASK, "--proposal", "-"), 1, "proposal is empty"),
    "no file name": ((*ASK, "--proposal-file", ""), 1, "cannot be read"),
    "missing file": ((*ASK, "--attach", "gone.diff"), 1, "gone.diff cannot be read"),
    "endless file": ((*ASK, "--proposal-file", "/dev/zero"), 1, f"limit of {limits.PROPOSAL_BYTES:,}"),
    "no transcript": (("replay", "README.md"), 1, "README.md is not JSON"),
    "no question": (("ask",), 2, "QUESTION"),
    "misspelt flag": ((*ASK, "--irreversable"), 2, "--irreversable"),
    "two proposals": ((*ASK, "--proposal", "A", "--proposal-file", "README.md"), 2, "not both"),
    "unknown command": (("approve",), 2, "approve"),
}


@pytest.mark.parametrize(("arguments", "status", "cause"), CASES.values(), ids=CASES)
def test_bad_input_is_named_on_stderr_and_in_the_json(cli, model, arguments, status, cause):
    ran = cli(*arguments, "--json")
    assert (ran.status, cause in ran.err, cause in ran.json["detail"]) == (status, True, True), ran.err
    assert model.calls == []


def test_standard_input_cannot_serve_twice(cli):
    ran = cli(*ASK, "--proposal", "-", "--attach", "-", stdin="Text.")
    assert (ran.status, ran.out, "only once" in ran.err) == (1, "", True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_proposal_file_is_read_however_it_was_saved(cli, repo, encoding):
    file = repo.write("plan.txt", "Café\r\nfirst\r\n".encode(encoding))
    assert cli(*ASK, "--route", "human", "--proposal-file", file, "--json").json["proposal"] == "Café\nfirst\n"


@pytest.mark.parametrize("token", ["rt_wrong", "", "two\nlines"])
def test_a_bad_token_never_falls_back_to_the_owners(cli, token):
    ran = cli("inbox", "--json", ROUNDTABLE_TOKEN=token)
    assert (ran.status, ran.json["code"]) == (1, "unauthorized")


def test_an_agents_shell_can_ask_but_neither_answer_nor_stop_the_daemon(daemon, cli):
    as_agent = {"ROUNDTABLE_TOKEN": cli("token", "create", "--role", "agent", "bot", "--json").json["token"]}
    gate = cli("ask", "Hire someone?", "--kind", "business", "--json", **as_agent).json
    for command in (("answer", gate["id"], "accept", "--reason", "I say so."), ("stop",)):
        refused = cli(*command, **as_agent)
        assert (refused.status, "Only a person" in refused.err) == (1, True)
    assert daemon.client().show(gate["id"])["state"] == "escalated"
