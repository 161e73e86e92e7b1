import os
from unittest import mock

import pytest
from typer.testing import CliRunner

from relay.cli import app

QUESTION = """\
title: One question
company: bellgrove
start: 2026-03-02
steps:
  - id: question
    at: Mon 09:00
    who: li
    text: How big is the pool?
    checks:
      - {name: Gives the size, expect: says, to: li, has: '\\b5\\b'}
"""


@pytest.fixture
def question(tmp_path):
    """The smallest scenario."""
    path = tmp_path / "question.yaml"
    path.write_text(QUESTION)
    return path


@pytest.fixture
def relay():
    def run(*arguments, **variables):
        with mock.patch.dict(os.environ, variables):
            return CliRunner().invoke(app, list(map(str, arguments)))

    return run
