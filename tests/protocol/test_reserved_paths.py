import json

import pytest

from roundtable.projects.policy_files import read_policy
from roundtable.protocol.routing import route
from tests.protocol.helpers import motion


def is_reserved(pattern, path):
    policy = read_policy(f"[reserved]\npaths = {json.dumps([pattern])}")
    return route(motion(paths=(path,)), policy, None) == "human"


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("billing", "billing"),
        ("billing/", "billing/tax/rates.py"),
        ("/billing", "./billing/rates.py"),
        ("billing", "docs/../billing/rates.py"),
        ("billing", "Billing/rates.py"),
        ("billing", "billing\\rates.py"),
        ("billing", "/srv/shop/billing/rates.py"),
        ("billing/**", "billing/rates.py"),
        ("billing/**", "billing"),
        ("*.sql", "db/0001.sql"),
        ("**/*.sql", "0001.sql"),
        ("db/**/*.sql", "db/0001.sql"),
        ("db/**/*.sql", "db/old/2019/0001.sql"),
        (".github/workflows", ".github"),
        (".github/workflows", "."),
        (".github/workflows", ".."),
        ("app/[account]", "app/[account]/page.tsx"),
        (".", "src/main.py"),
        ("/", "src/main.py"),
        ("**", "src/main.py"),
    ],
)
def test_a_reserved_path_is_known_however_it_is_spelt(pattern, path):
    assert is_reserved(pattern, path)


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("billing", "billing_notes.md"),
        ("billing", "rebilling/rates.py"),
        ("billing", "billing/../docs/index.md"),
        ("*.sql", "db/sql.py"),
        (".github/workflows", ".github/FUNDING.yml"),
        (".github/workflows", ".git"),
    ],
)
def test_its_neighbours_are_not_reserved(pattern, path):
    assert not is_reserved(pattern, path)
