"""What a gate means for the caller."""

from enum import IntEnum

from roundtable.client.wire import Json


class Outcome(IntEnum):
    """The values are the exit statuses of `roundtable ask`."""

    APPROVED = 0  # as asked, or an option was chosen
    WITHDRAWN = 1
    REJECTED = 3
    WAITING = 4
    CHANGED = 5  # approved with changes or conditions, or a revision is wanted

    @classmethod
    def of(cls, gate: Json) -> "Outcome":
        if gate["state"] == "withdrawn" or gate["forgotten"]:
            return cls.WITHDRAWN
        if gate["state"] == "needs_revision":
            return cls.CHANGED
        if gate["state"] != "decided":
            return cls.WAITING
        if gate["verdict"] == "reject":
            return cls.REJECTED
        return cls.CHANGED if gate["amended"] else cls.APPROVED
