from tests.web.fixtures import client, maintainer, make_app

__all__ = ["client", "maintainer", "make_app"]
