"""Reads decision records as teams write them. Pure functions of a file's text and name."""

from roundtable.memory.records.dates import date_order
from roundtable.memory.records.parsing import parse_record
from roundtable.memory.records.references import resolve_reference
from roundtable.memory.records.skipping import skip_reason
from roundtable.memory.records.values import SUFFIXES, Record, Section, Status

__all__ = ["SUFFIXES", "Record", "Section", "Status", "date_order", "parse_record", "resolve_reference", "skip_reason"]
