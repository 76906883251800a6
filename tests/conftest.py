import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets an empty data folder and an English locale."""
    folder = tmp_path / "jtriage-home"
    monkeypatch.setenv("JTRIAGE_HOME", str(folder))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.delenv("LANGUAGE", raising=False)
    return folder


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "reports.jsonl").is_file():
        pytest.skip("the labelled logs are not beside this checkout, in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def shared_logs(shared):
    """Every shared log as bytes, by id."""
    rows = [json.loads(line) for line in (shared / "reports.jsonl").read_text("utf-8").split("\n") if line]
    logs = {row["id"]: row["log"].encode() for row in rows if row["log"]}
    logs |= {path.stem: path.read_bytes() for path in sorted((shared / "runs").glob("*.log"))}
    return logs | {
        f"thread-{path.stem}": path.read_bytes() for path in sorted((shared / "threads").iterdir())
    }
