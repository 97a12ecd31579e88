"""Counting one round."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from roundtable.protocol.ballot import SEATS, Ballot
from roundtable.protocol.motion import ESCALATE, REJECT, Motion


@dataclass(frozen=True)
class Settled:
    choice: str
    winners: tuple[Ballot, ...]
    fixes: tuple[str, ...] = ()  # of all the winners
    plain: bool = True  # the ballots without fixes make the quorum


Unsettled = Literal["fault", "referred", "revision", "split"]


def tally(
    motion: Motion, ballots: Sequence[Ballot], *, quorum: int, first_round: bool, excused: int = 0
) -> Settled | Unsettled:
    """The first rule that fits. A seat with no ballot has failed, unless it is one of the `excused`."""

    def cast_for(choice: str) -> tuple[Ballot, ...]:
        return tuple(ballot for ballot in ballots if ballot.counts_as == choice)

    if len(cast_for(REJECT)) >= 2:
        return Settled(REJECT, cast_for(REJECT))
    if len(ballots) + excused < len(SEATS) or any(ballot.choice not in motion.choices for ballot in ballots):
        return "fault"
    if len(cast_for(ESCALATE)) >= 2:
        return "referred"
    needed = len(SEATS) if motion.irreversible else quorum
    for choice in motion.approvals:
        winners = cast_for(choice)
        if len(winners) >= needed:
            fixes = tuple(dict.fromkeys(fix for ballot in winners for fix in ballot.fixes))
            return Settled(choice, winners, fixes, plain=sum(not ballot.fixes for ballot in winners) >= needed)
    return "revision" if first_round else "split"


def settle_without_arbiter(motion: Motion, ballots: Sequence[Ballot], *, quorum: int) -> Settled | None:
    """What the advocate and skeptic settle alone: both reject, or they agree, without fixes, on what can be undone."""
    outcome = tally(motion, ballots, quorum=quorum, first_round=True, excused=1)
    return outcome if isinstance(outcome, Settled) and outcome.plain else None
