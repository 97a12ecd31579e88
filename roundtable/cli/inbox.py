"""What people do: read the inbox, settle a gate, rule and overturn."""

from functools import partial

import click

from roundtable.cli.asking import absolute, proposal_options, read_proposal
from roundtable.cli.common import Session, command
from roundtable.cli.gate_text import show_brief, show_gate
from roundtable.cli.screen import Screen
from roundtable.cli.watching import see_through
from roundtable.client import Outcome
from roundtable.client.wire import Json

_show = partial(show_gate, hints=False)
_scope = click.option(
    "--scope",
    type=click.Choice(["once", "run", "standing"]),
    default="standing",
    help="Whether it holds once, for the gate's run, or (the default) as a standing decision.",
)


@command("inbox")
@click.option("--all-projects", is_flag=True, help="Not only this project's.")
def inbox(session: Session, all_projects: bool) -> None:
    """List the gates that wait for a person, oldest first."""
    gates = session.client.inbox(all_projects=all_projects)

    def show(screen: Screen, gates: list[Json]) -> None:
        for place, gate in enumerate(gates):
            if place:
                screen.line(("\n" + "-" * 40, "dim"))
            show_brief(screen, gate, hints=session.reader_is_a_person)
        if not gates:
            screen.line("Nothing is waiting for a person.")
        if (elsewhere := session.get("/v1/status")["gates"].get("escalated", 0) - len(gates)) > 0:
            session.err.line((f"\n{elsewhere:,} more in other projects: add --all-projects.", "dim"))

    session.emit(gates, show)


@command("answer")
@click.argument("gate_id", metavar="ID")
@click.argument("choice")
@click.option("--reason", required=True, metavar="TEXT", help="Why; or with `revise`, the instructions.")
@_scope
@click.option("--version", type=int, metavar="N", help="Refuse if the proposal is no longer at this version.")
@click.option("--as-asked", is_flag=True, help="Rule on the proposal as first asked, not on its revision.")
@proposal_options
@click.option("--key", metavar="KEY", help="An idempotency key.")
def answer(
    session: Session,
    gate_id: str,
    choice: str,
    reason: str,
    proposal: str | None,
    proposal_file: str | None,
    key: str | None,
    **fields: object,
) -> None:
    """Settle a gate in the inbox.

    CHOICE is accept, reject, an option's letter or text, or revise to send the caller instructions. With --proposal,
    you approve your own wording.
    """
    text = read_proposal(proposal, proposal_file)
    session.emit(session.client.answer(gate_id, choice, reason=reason, key=key, proposal=text, **fields), _show)


@command("rerun")
@click.argument("gate_id", metavar="ID")
def rerun(session: Session, gate_id: str) -> int:
    """Run the panel again on a gate in the inbox.

    It gets a fresh dossier, and today's policy and models. The exit status is as for `ask`.
    """
    return Outcome.of(see_through(session, session.client.rerun(gate_id)))


@command("rule")
@click.argument("decision")
@click.option("--reason", required=True, metavar="TEXT")
@click.option("--path", "paths", multiple=True, metavar="PATH", help="A file or folder that it concerns.")
@click.option("--topic", "topics", multiple=True, metavar="TOPIC")
def rule(session: Session, decision: str, reason: str, paths: tuple[str, ...], topics: tuple[str, ...]) -> None:
    """Record a decision that people made elsewhere."""
    session.emit(session.client.rule(decision, reason=reason, paths=absolute(paths), topics=topics), _show)


@command("overturn")
@click.argument("gate_id", metavar="ID")
@click.argument("choice", required=False)
@click.option("--reason", required=True, metavar="TEXT")
@_scope
def overturn(session: Session, gate_id: str, choice: str | None, reason: str, scope: str) -> None:
    """Replace a decision with your own. Without CHOICE, a yes becomes a no and a no a yes."""
    session.emit(session.client.overturn(gate_id, choice, reason=reason, scope=scope), _show)
