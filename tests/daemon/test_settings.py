"""Which model the daemon uses, and how it says so."""

from tests.support.panel import SEATS


def test_a_shell_with_other_settings_is_warned_by_name_and_never_by_value(cli):
    assert "warning" not in cli("status").err
    for command in (["status"], ["ask", "Go on?"]):
        ran = cli(*command, ROUNDTABLE_MODEL="openai:other", ANTHROPIC_API_KEY="another-key")
        assert "other settings than this shell for ROUNDTABLE_MODEL, ANTHROPIC_API_KEY" in ran.err
        assert "anthropic:claude-sonnet-5-6; autonomy full" in ran.out
        assert "another-key" not in ran.out + ran.err


def test_model_use_applies_at_once_outlives_a_restart_and_can_be_dropped(new_daemon, model):
    daemon = new_daemon(ROUNDTABLE_MODEL=None)
    assert daemon.run("model", "use", "anthropic:a,anthropic:b,anthropic:c").status == 0
    daemon.client(project="p").ask("Go on?")
    assert sorted(call.model for call in model.calls) == ["a", "b", "c"]

    refused = daemon.run("model", "use", "gpt-4")
    assert (refused.status, "names no provider" in refused.err) == (1, True)
    daemon.stop()
    shown = daemon.run("model", "show", "--json").json
    assert (shown["chosen_by"], shown["models"]["skeptic"]) == ("model use", "anthropic:b")

    daemon.home.model_choice.write_text("edited by hand")
    assert daemon.run("doctor", "--json").json[-1]["result"] == "failed"
    assert daemon.run("status", "--json").json["pid"] == daemon.address["pid"]
    assert daemon.run("model", "use", "auto", "--json").json["chosen_by"] == "detection"


def test_model_use_says_when_the_environment_overrules_it(cli):
    assert "ROUNDTABLE_MODEL, which comes first" in cli("model", "use", "anthropic:other").out
    assert cli("model", "use", "auto").status == 0


def test_a_model_folder_is_found_from_where_the_daemon_was_started(new_daemon, tmp_path):
    (tmp_path / "weights").mkdir()
    status = new_daemon(ROUNDTABLE_MODEL="local:./weights").start().run("status", "--json")
    assert status.json["models"] == dict.fromkeys(SEATS, f"local:{(tmp_path / 'weights').resolve()}")
    assert status.err == ""
