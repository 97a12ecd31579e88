"""The words that records use for their fields and statuses, in lower case."""

from typing import Literal

from roundtable.memory.records.values import Status

Field = Literal["title", "status", "date", "created", "updated", "supersedes", "superseded_by"]


def _phrases(listed: str) -> list[str]:
    return listed.split(", ")


_FIELD_LABELS: dict[Field, str] = {
    "title": "title, titel, titre, título, titolo, название, заголовок, 标题, タイトル, 제목",
    "status": "status, state, adr status, decision status, current status, document status, rfc status, "
    "approval status, status history, statut, état, estado, stato, situação, статус, состояние, 状态, 狀態, 状態, "
    "ステータス, 상태",
    "date": "date, decision date, date of decision, date decided, decided, decided on, date accepted, accepted date, "
    "accepted on, approved on, date approved, approval date, effective date, datum, fecha, data, дата, 日期, 日付, "
    "날짜",
    "created": "created, created on, created at, creation date, date created, created date, start date, proposed on, "
    "date proposed, proposal date, published, publication date, written, submitted, 创建日期, 作成日, 작성일",
    "updated": "updated, updated on, updated at, last updated, last update, last modified, modified, date updated, "
    "lastmod, revised, last revised, 更新日",
    "supersedes": "supersedes, supercedes, superseeds, replaces, obsoletes",
    "superseded_by": "superseded by, superceded by, superseeded by, supersededby, replaced by, obsoleted by",
}
FIELDS = {label: field for field, labels in _FIELD_LABELS.items() for label in _phrases(labels)}
PEOPLE_LABELS = frozenset(_phrases("author, authors, owner, owners, deciders, decision makers, reviewers, approvers"))

_STATUS_PHRASES: dict[Status, str] = {
    "accepted": "accepted, accept, approved, adopted, agreed, decided, active, implemented, final, finalized, "
    "finalised, done, complete, completed, ratified, confirmed, in effect, in force, in use, amended, merged, "
    "akzeptiert, angenommen, beschlossen, entschieden, accepté, acceptée, approuvé, validé, aceptado, aceptada, "
    "aprobado, aprobada, aceito, aceita, aprovado, aprovada, accettato, accettata, approvato, geaccepteerd, "
    "принято, принят, принята, утверждено, 已接受, 接受, 已采纳, 采纳, 已通过, 已批准, 承認, 承認済み, 採用, 採択, "
    "승인, 승인됨, 채택, 채택됨",
    "proposed": "proposed, proposal, propose, pending, draft, drafted, provisional, provisionally accepted, tentative, "
    "on hold, incomplete, review, in review, under review, ready for review, needs review, in progress, wip, "
    "work in progress, open, discussion, in discussion, under discussion, under consideration, rfc, submitted, "
    "deferred, postponed, awaiting, undecided, experimental, not yet accepted, not yet approved, not yet decided, "
    "not decided, vorgeschlagen, entwurf, proposé, proposée, brouillon, propuesto, propuesta, borrador, proposto, "
    "proposta, rascunho, voorgesteld, предложено, предложен, черновик, 提议, 提议中, 提案, 提案中, 草案, 草稿, 検討中, "
    "제안, 제안됨",
    "rejected": "rejected, declined, denied, refused, not accepted, not approved, not adopted, won t do, wontfix, "
    "abgelehnt, rejeté, rejetée, refusé, rechazado, rechazada, rejeitado, rejeitada, rifiutato, afgewezen, отклонено, "
    "отклонён, отклонен, 已拒绝, 拒绝, 已否决, 却下, 不採用, 거부, 거부됨, 기각",
    "deprecated": "deprecated, depreciated, obsolete, obsoleted, outdated, retired, archived, inactive, reverted, "
    "discontinued, no longer, veraltet, déprécié, dépréciée, obsolète, obsoleto, obsoleta, deprecato, verouderd, "
    "устарело, устарел, 已弃用, 已废弃, 弃用, 废弃, 非推奨, 廃止, 폐기, 폐기됨",
    "superseded": "superseded, superceded, superseeded, replaced, obsoleted by, ersetzt durch, abgelöst, remplacé, "
    "remplacée, reemplazado, reemplazada, sustituido, sustituida, substituído, substituída, sostituito, vervangen, "
    "заменено, заменён, заменен, 已取代, 已被取代, 已替代, 置換, 置き換え済み, 대체됨",
    "retracted": "retracted, withdrawn, revoked, rescinded, abandoned, cancelled, canceled, zurückgezogen, retiré, "
    "retirado, отозвано, 已撤回, 撤回, 철회",
}
STATUSES = {phrase: status for status, phrases in _STATUS_PHRASES.items() for phrase in _phrases(phrases)}

# Headings under which a record gives its own fields, as it would under its title.
FIELD_SECTIONS = frozenset(
    _phrases(
        "metadata, meta, meta data, header, preamble, prologue, info, information, document information, details, "
        "properties, summary, overview, decision, decision outcome, outcome"
    )
)
LINK_SECTIONS = frozenset(
    _phrases("links, related, related decisions, related adrs, related records, references, more information, see also")
)
DECISION_SECTIONS = frozenset(
    _phrases("decision, decision outcome, consequences, considered options, context and problem statement")
)
STANDARD_SECTIONS = DECISION_SECTIONS | FIELD_SECTIONS | LINK_SECTIONS | set(FIELDS) | {"context", "background"}
STANDARD_SECTIONS |= {"introduction", "abstract", "motivation", "problem", "problem statement", "table of contents"}

MONTHS = (
    "january januar janvier enero janeiro gennaio januari января",
    "february februar février febrero fevereiro febbraio februari февраля",
    "march märz mars marzo março maart марта",
    "april avril abril aprile апреля",
    "may mai mayo maio maggio mei мая",
    "june juni juin junio junho giugno июня",
    "july juli juillet julio julho luglio июля",
    "august août agosto augustus августа",
    "september septembre septiembre setembro settembre сентября",
    "october oktober octobre octubre outubro ottobre октября",
    "november novembre noviembre novembro ноября",
    "december dezember décembre diciembre dezembro dicembre декабря",
)
