"""The forum and the repositories that the settings name."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from jtriage.bot.settings import Settings
from jtriage.bot.sites.discourse import DiscourseSite
from jtriage.bot.sites.protocol import Site
from jtriage.bot.sites.tracker import TrackerSite
from jtriage.configuration import SettingsError
from jtriage.forums.discourse import Discourse, DiscourseSettings
from jtriage.forums.gitea import Gitea, GiteaSettings
from jtriage.forums.github import GitHub, GitHubSettings
from jtriage.forums.http import Patience
from jtriage.forums.uploads import Uploads
from jtriage.model.language import Text

#: Less than an import has: what fails is taken up again in a later pass.
PATIENCE = Patience(attempts=3, longest_wait=45.0)
_CANNOT_POST = Text("to post, set {names}", "要发帖，请设置 {names}")
_NO_SITE = Text(
    "no forum is configured; set JTRIAGE_DISCOURSE_URL, JTRIAGE_GITHUB_REPO or JTRIAGE_GITEA_REPO",
    "还没有配置论坛；请设置 JTRIAGE_DISCOURSE_URL、JTRIAGE_GITHUB_REPO 或 JTRIAGE_GITEA_REPO",
)


@contextmanager
def open_sites(settings: Settings, *, writing: bool, patience: Patience = PATIENCE) -> Iterator[list[Site]]:
    sites: list[Site] = []
    with ExitStack() as clients:
        if "JTRIAGE_DISCOURSE_URL" in settings:
            forum = DiscourseSettings.load(source=settings)
            if writing and not (forum.api_key and forum.user):
                raise SettingsError(
                    _CANNOT_POST.filled(names="JTRIAGE_DISCOURSE_API_KEY, JTRIAGE_DISCOURSE_USER")
                )
            uploads = Uploads.of_discourse(forum)
            sites.append(
                DiscourseSite(
                    clients.enter_context(Discourse(forum, patience, paced=True)), forum.user, uploads
                )
            )
        github = GitHubSettings.load(settings if "JTRIAGE_GITHUB_REPO" in settings else {})
        for name in github.repo:
            if writing and not github.token:
                raise SettingsError(_CANNOT_POST.filled(names="JTRIAGE_GITHUB_TOKEN"))
            repository = clients.enter_context(GitHub(github, name, patience))
            uploads = Uploads.of_github(github, name)
            sites.append(TrackerSite(repository, github.user, uploads))
        gitea = GiteaSettings.load(settings if "JTRIAGE_GITEA_REPO" in settings else {})
        for name in gitea.repo:
            if writing and not gitea.token:
                raise SettingsError(_CANNOT_POST.filled(names="JTRIAGE_GITEA_TOKEN"))
            tracker = clients.enter_context(Gitea(gitea, name, patience))
            sites.append(TrackerSite(tracker, None, Uploads.of_gitea(gitea, name)))
        if not sites:
            raise SettingsError(_NO_SITE)
        yield sites
