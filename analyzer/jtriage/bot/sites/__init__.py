"""The forum and the repositories that the settings name."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from jtriage.bot.settings import Settings, listed
from jtriage.bot.sites.discourse import DiscourseSite
from jtriage.bot.sites.github import GitHubSite
from jtriage.bot.sites.protocol import Site
from jtriage.forums.discourse import Discourse
from jtriage.forums.errors import SettingsError
from jtriage.forums.github import GitHub
from jtriage.forums.http import Patience
from jtriage.forums.settings import DiscourseSettings, GitHubSettings
from jtriage.forums.uploads import Uploads

#: Less than an import has: what fails is taken up again in a later pass.
PATIENCE = Patience(attempts=3, longest_wait=45.0)


@contextmanager
def open_sites(settings: Settings, *, writing: bool, patience: Patience = PATIENCE) -> Iterator[list[Site]]:
    sites: list[Site] = []
    with ExitStack() as clients:
        if "JTRIAGE_DISCOURSE_URL" in settings:
            forum = DiscourseSettings.load(source=settings)
            if writing and not (forum.api_key and forum.user):
                raise SettingsError("to post, set JTRIAGE_DISCOURSE_API_KEY and JTRIAGE_DISCOURSE_USER")
            uploads = Uploads.of_discourse(forum, listed(settings, "JTRIAGE_DISCOURSE_UPLOAD_HOSTS"))
            sites.append(
                DiscourseSite(clients.enter_context(Discourse(forum, patience)), forum.user, uploads)
            )
        for name in listed(settings, "JTRIAGE_GITHUB_REPO"):
            github = GitHubSettings.load(settings)
            if writing and not github.token:
                raise SettingsError("to post, set JTRIAGE_GITHUB_TOKEN")
            repository = clients.enter_context(GitHub(github, name, patience))
            uploads = Uploads.of_github(github, name, listed(settings, "JTRIAGE_GITHUB_UPLOAD_HOSTS"))
            sites.append(GitHubSite(repository, settings.get("JTRIAGE_GITHUB_USER"), uploads))
        if not sites:
            raise SettingsError("no forum is configured; set JTRIAGE_DISCOURSE_URL or JTRIAGE_GITHUB_REPO")
        yield sites
