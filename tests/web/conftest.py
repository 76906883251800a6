from tests.web.browsing import browser, server, visit
from tests.web.fixtures import client, maintainer, make_app

__all__ = ["browser", "client", "maintainer", "make_app", "server", "visit"]
