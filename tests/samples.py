from pathlib import Path

LOGS = Path(__file__).with_name("logs")
THREADS = LOGS / "threads"
RUNS = sorted((LOGS / "runs").glob("*.log"))
