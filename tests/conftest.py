"""Fixtures for every test."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from shadowloc.cli.main import main

# The workers already fill the cores, where threads that spin for each other take several times the CPU.
# numpy reads these when it is first imported, which is after this.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public measurements."""
    folder = os.environ.get("SHADOWLOC_DATA")
    if not folder:
        pytest.skip("set SHADOWLOC_DATA to the folder of public measurements")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str


@pytest.fixture
def host(capsys):
    """Runs the `host` command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        stdout, stderr = capsys.readouterr()
        if isinstance(stop.value.code, str):
            return Outcome(1, stdout, f"{stderr}{stop.value.code}\n")
        return Outcome(stop.value.code or 0, stdout, stderr)

    return run
