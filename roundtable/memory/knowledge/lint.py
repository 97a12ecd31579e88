"""What is wrong with a checkout's knowledge, and what to do about it. It blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from roundtable.base.clipping import one_line
from roundtable.base.redaction import redact
from roundtable.memory.knowledge.catalogue import Catalogue, links_of, stems_of
from roundtable.memory.knowledge.contradictions import duplicates, likely_contradictions, marked_contradictions
from roundtable.memory.knowledge.gone_files import gone_among
from roundtable.memory.knowledge.links import stem_in
from roundtable.memory.knowledge.parsing import Knowledge
from roundtable.memory.knowledge.saved_overview import UnreadableOverview, read_saved
from roundtable.workspace.checkout import Checkout

Severity = Literal["error", "warning"]

_RULES: dict[str, tuple[Severity, str]] = {
    "unreadable": ("error", "Repair the file, or move it out of the folder."),
    "merge-conflict": ("error", "Finish the merge, and remove the markers."),
    "same-name": ("error", "Delete or rename one of the two: links cannot tell them apart."),
    "broken-link": ("error", "Correct the link or remove it. `roundtable knowledge list` shows the names."),
    "ambiguous-link": ("error", "Write the entry's whole name."),
    "cycle": ("error", "Remove the supersession that is wrong: as it is, none of these entries stands."),
    "contradiction": ("warning", "Supersede or retract the one that no longer holds."),
    "likely-contradiction": ("warning", "Supersede or retract one. If both hold, link one to the other."),
    "duplicate": ("warning", "Retract one, or supersede both with one entry. If they differ, link one to the other."),
    "file-gone": ("warning", "Correct the path, or supersede or retract the entry."),
    "orphan": ("warning", "Link it to an entry on the same subject, under `## Related`."),
    "unlinked-claim": ("warning", "Link the entry that says so, or add one."),
    "overview-outdated": ("warning", "Rewrite the claim, or run `roundtable overview --write`."),
    "overview-behind": ("warning", "Add them, or run `roundtable overview --write`."),
}
_CONFLICT_MARKER = re.compile(r"^<{7} .*", re.M)
_MOST_NAMED = 6


@dataclass(frozen=True)
class Problem:
    rule: str
    file: str
    line: int | None
    message: str

    @property
    def severity(self) -> Severity:
        return _RULES[self.rule][0]

    @property
    def fix(self) -> str:
        return _RULES[self.rule][1]


def lint(catalogue: Catalogue, checkout: Checkout) -> list[Problem]:
    """Errors first, then by place."""
    problems = [
        *_bad_files(catalogue),
        *_bad_links(catalogue),
        *_cycles(catalogue),
        *_disagreements(catalogue),
        *_gone_files(catalogue, checkout),
        *_orphans(catalogue),
        *_in_overview(catalogue, checkout),
    ]
    return sorted(dict.fromkeys(problems), key=lambda each: (each.severity, each.file, each.line or 0, each.message))


def _bad_files(catalogue: Catalogue) -> Iterator[Problem]:
    for source, reason in catalogue.unreadable.items():
        where = re.search(r"\(line (\d+)\)$", reason)
        yield Problem("unreadable", source, int(where[1]) if where else None, f"This is no usable entry: {reason}")
    for entry in catalogue.shadowed:
        yield Problem("same-name", entry.source, None, f"{catalogue.by_stem[entry.stem].source} has the same name.")
    for entry in catalogue.entries:
        text = catalogue.texts[entry.source]
        # An entry about merges may well show the markers, in a fence.
        marker = _CONFLICT_MARKER.search(text)
        if marker and "\n>>>>>>> " in text and text.count("```", 0, marker.start()) % 2 == 0:
            line = text.count("\n", 0, marker.start()) + 1
            yield Problem("merge-conflict", entry.source, line, "It holds a merge's conflict markers.")


def _bad_links(catalogue: Catalogue) -> Iterator[Problem]:
    unreadable = set(map(stem_in, catalogue.unreadable))
    for entry in catalogue.entries:
        for link in links_of(entry):
            found = catalogue.candidates(link.stem, entry)
            if len(found) == 1 or link.stem in unreadable:
                continue
            line = _line_of_link(catalogue, entry, link.stem)
            if found:
                yield Problem("ambiguous-link", entry.source, line, f"[[{link.stem}]] fits {stems_of(found)}.")
            else:
                yield Problem("broken-link", entry.source, line, f"[[{link.stem}]] leads to no entry.")


def _line_of_link(catalogue: Catalogue, entry: Knowledge, stem: str) -> int | None:
    return catalogue.line_of(entry, f"[[{stem}]]", f"by: {stem}", f"[[{stem}", stem)


def _cycles(catalogue: Catalogue) -> Iterator[Problem]:
    """A depth-first walk on a stack of its own, since a chain may be longer than Python's."""
    visited: set[str] = set()
    for start in catalogue.by_stem:
        if start in visited:
            continue
        visited.add(start)
        trail, depths = [(start, iter(catalogue.successors.get(start, ())))], {start: 0}
        while trail:
            stem, successors = trail[-1]
            if (successor := next(successors, None)) is None:
                del depths[trail.pop()[0]]
            elif successor in depths:
                edge, depth = catalogue.successors[stem][successor], depths[successor]
                ring = [each for each, _ in trail[depth : depth + _MOST_NAMED]]
                ring += ["…", successor] if len(trail) - depth > _MOST_NAMED else [successor]
                line = _line_of_link(catalogue, edge.origin, edge.link.stem)
                yield Problem("cycle", edge.origin.source, line, f"Each is superseded by the next: {', '.join(ring)}.")
            elif successor not in visited:
                visited.add(successor)
                depths[successor] = len(trail)
                trail.append((successor, iter(catalogue.successors.get(successor, ()))))


def _disagreements(catalogue: Catalogue) -> Iterator[Problem]:
    for rule, verb, pairs in (
        ("contradiction", "contradicts", marked_contradictions(catalogue)),
        ("likely-contradiction", "may contradict", likely_contradictions(catalogue)),
        ("duplicate", "may repeat", duplicates(catalogue)),
    ):
        for pair in pairs:
            line = catalogue.line_of(pair.later, f"[[{pair.earlier.stem}", f"# {pair.later.record.title}")
            yield Problem(rule, pair.later.source, line, f"It {verb} [[{pair.earlier.stem}]]: {pair.why}.")


def _gone_files(catalogue: Catalogue, checkout: Checkout) -> Iterator[Problem]:
    gone = gone_among((path for entry in catalogue.standing for path in entry.paths), checkout)
    for entry in catalogue.standing:
        for path in filter(gone.__contains__, entry.paths):
            message = f"It names {path}, which is not in the checkout."
            yield Problem("file-gone", entry.source, catalogue.line_of(entry, path), message)


def _orphans(catalogue: Catalogue) -> Iterator[Problem]:
    for entry in catalogue.standing if len(catalogue.standing) > 1 else ():
        if not links_of(entry) and not catalogue.incoming.get(entry.stem):
            yield Problem("orphan", entry.source, None, "It links to no entry, and none links to it.")


def _in_overview(catalogue: Catalogue, checkout: Checkout) -> Iterator[Problem]:
    try:
        saved = read_saved(checkout, catalogue)
    except UnreadableOverview as error:
        yield Problem("unreadable", error.source, None, f"This is no usable overview: {error.reason}")
        return
    if saved is None:
        return
    for each in saved.outdated:
        successors = (
            f" by {', '.join(each.superseded_by)}" if each.status == "superseded" and each.superseded_by else ""
        )
        rule, what = {
            "gone": ("broken-link", "leads to no entry"),
            "ambiguous": ("ambiguous-link", "fits several entries"),
        }.get(each.status, ("overview-outdated", f"is {each.status}{successors}"))
        yield Problem(rule, saved.source, each.line, f"[[{each.stem}]] {what}.")
    for paragraph in saved.unlinked:
        message = f"No entry is linked for “{one_line(redact(paragraph.text), 80)}”"
        yield Problem("unlinked-claim", saved.source, paragraph.line, message)
    if saved.unseen:
        message = f"It has not seen {len(saved.unseen):,} of the standing entries: {stems_of(saved.unseen)}."
        yield Problem("overview-behind", saved.source, None, message)
