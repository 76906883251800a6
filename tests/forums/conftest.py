from tests.fakes.fixtures import discourse, github, patience, waits  # noqa: F401
