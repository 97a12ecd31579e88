from tests.notes.helpers import NAME


def test_every_command_gives_json(cli, tmp_path):
    def run(*arguments):
        ran = cli("note", *arguments, "--json")
        assert ran.status == 0, ran.err
        return ran.json

    assert run("add", "No ORM", "--why", "Slow.", "--how", "Write SQL.")["note"]["fact"] == "No ORM"
    assert run("correct", "no-orm", "None in hot paths.")["outcome"] == "corrected"
    assert run("case", "no-orm", "The report page.")["outcome"] == "joined"
    assert run("tier", "no-orm", "always")["note"]["tier"] == "always"
    assert run("show", "No ORM")["fact"] == "None in hot paths."
    assert run("list", "--budget", "2")["budget"] == 2048
    assert run("export", tmp_path / "out")["copied"] == 1
    assert run("import", tmp_path / "out")["unchanged"] == 1
    assert run("promote", "no-orm")["note"]["layer"] == "shared"
    assert run("remove", "no-orm")["outcome"] == "removed"


def test_what_a_person_reads(cli, notes, repo):
    notes.add()
    for number in range(8):
        repo.write(f".roundtable/notes/{number}.md", "word " * 50)
    repo.write(".roundtable/notes/empty.md", "")
    listed = cli("note", "list", "--budget", "1")
    assert f"  {NAME} (working): Seeding fails" in listed.out
    assert "roundtable note tier n-" in listed.out
    assert "empty.md: it is empty" in listed.err
    assert "**Why:** It broke" in cli("note", "show", NAME).out
    assert NAME in cli("note", "add", "Seeding fails without migrations", "--status").out
