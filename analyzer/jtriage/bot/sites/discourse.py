"""A Discourse forum as the bot sees it."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from jtriage.bot.reading import download
from jtriage.bot.sites.protocol import CLOCK_DIFFERENCE, UNPROVEN, Position, Sighting, signed_in
from jtriage.bot.typed_text import links
from jtriage.configuration import SettingsError
from jtriage.forums.discourse import POSTS_PER_PAGE, Discourse
from jtriage.forums.errors import DeniedError, ForumError
from jtriage.forums.threads import Post
from jtriage.forums.uploads import UnlistedHostError, Uploads
from jtriage.kb.ids import digest
from jtriage.model.language import Text

#: A post can appear after others with higher ids: it was hidden, or slow to be saved.
_OVERLAP = 100
#: A post that appears this long after it was written is a copy, made by a merge or an import.
_LATEST_ARRIVAL = timedelta(days=14)
_NEW_USER = Text(
    "the account has trust level 0, so Discourse allows it only 3 replies in a topic and 10 on its first "
    "day, and takes its links for spam; the bot leaves links out until you raise the level to 2",
    "这个账号的信任等级是 0：Discourse 只允许它在每个话题里回复 3 次、第一天共回复 10 次，"
    "还会把它发的链接当成垃圾信息；请把等级提升到 2，在此之前机器人的回复不带链接",
)
_NO_READ_SCOPE = Text(
    "the key can read posts, but not its own account, so replies will have no links and some attachments "
    "may not be read; give the key the scopes `global: read`, `topics: write` and `posts: edit`",
    "这个密钥能读取帖子，但读不到自己的账号，所以回复不会带链接，有些附件也可能读不到；"
    "请给密钥加上 `global: read`、`topics: write` 和 `posts: edit` 这三项权限",
)
_NO_UPLOAD = Text("the newest attachment on the forum could not be fetched", "没能下载论坛上最新的那个附件")
_OTHERS_KEY = Text(
    "{url}: the key belongs to {name}; set JTRIAGE_DISCOURSE_USER to that name",
    "{url}：这个密钥属于 {name}；请把 JTRIAGE_DISCOURSE_USER 设为这个用户",
)
_SILENCED = Text(
    "{url}: the account is silenced or suspended, and cannot post", "{url}：这个账号已被禁言或封禁，无法发帖"
)


class DiscourseSite:
    def __init__(self, forum: Discourse, user: str | None, uploads: Uploads) -> None:
        self.url = forum.url
        self.user = user
        self.uploads = uploads
        self._forum = forum
        self._is_trusted = False
        self.thread, self.reply, self.edit = forum.thread, forum.reply, forum.edit

    def poll(self, position: Position) -> tuple[Sequence[Sighting], Position]:
        if position.floor is None:
            posts, floor = self._back_to_start(position)
        else:
            floor = position.floor
            posts = list(self._forum.recent_posts(after=max(int(position.newest) - _OVERLAP, 0)))
        fresh = [post for post in posts if _is_after_start(post, position, floor)]
        newest = max([position.newest, *(post.id for post in posts)])
        digests = {post.id: digest(post.text) for post in fresh}
        changed = [post for post in fresh if position.seen.get(str(post.id)) != digests[post.id]]
        news = [post for post in changed if str(post.id) in position.seen or not _is_copy(post, position)]
        seen = {str(post_id): one for post_id, one in digests.items() if post_id > newest - _OVERLAP}
        sightings = [Sighting(post.thread, post.number, post.created) for post in reversed(news)]
        written = max([position.written, *(post.created.timestamp() for post in posts if post.created)])
        written = min(written, datetime.now(UTC).timestamp())
        return sightings, position._replace(floor=floor, newest=newest, seen=seen, written=written)

    def _back_to_start(self, position: Position) -> tuple[list[Post], int]:
        """Imported posts have old dates and new ids, so one old post does not end the search."""
        posts: list[Post] = []
        floor = old_in_a_row = 0
        for post in self._forum.recent_posts():
            posts.append(post)
            if _is_older(post, position, undated=not position.chosen):
                floor, old_in_a_row = max(floor, post.id), old_in_a_row + 1
            else:
                old_in_a_row = 0
            if old_in_a_row == POSTS_PER_PAGE:
                break
        return posts, floor

    def may_link(self) -> bool:
        """Of a new account's links to one host, Discourse refuses the third and flags the earlier ones."""
        if not self._is_trusted:
            account = self._account() or {}
            self._is_trusted = bool(account.get("trust_level") or account.get("staff"))
        return self._is_trusted

    def _account(self) -> dict[str, Any] | None:
        """None if the key's scopes leave that route out."""
        try:
            return self._forum.account()
        except DeniedError:
            next(self._forum.recent_posts(), None)  # a wrong key is denied this too
            return None

    def signs_in(self) -> bool:
        try:
            return self._account() != {}
        except ForumError:
            return False

    def check(self) -> Iterator[Text]:
        posts = list(islice(self._forum.recent_posts(), 2 * POSTS_PER_PAGE))
        yield from self._check_account()
        yield from self._check_uploads(posts)
        yield UNPROVEN

    def _check_uploads(self, posts: Sequence[Post]) -> Iterator[Text]:
        """Only fetching one shows where the forum keeps them."""
        found = (self.uploads.locate(link.url) for post in posts for link in links(post.text))
        if url := next(filter(None, found), None):
            try:
                download(self.uploads, url)
            except UnlistedHostError as error:
                yield error.text
            except ForumError:
                yield _NO_UPLOAD

    def _check_account(self) -> Iterator[Text]:
        if (account := self._account()) is None:
            yield _NO_READ_SCOPE
            return
        name = account.get("username")
        if name and str(name).lower() != (self.user or "").lower():
            raise SettingsError(_OTHERS_KEY.filled(url=self.url, name=name))
        if any(account.get(mark) for mark in ("silenced", "silenced_till", "suspended_till")):
            raise SettingsError(_SILENCED.filled(url=self.url))
        yield signed_in(name)
        if account.get("trust_level") == 0 and not account.get("staff"):
            yield _NEW_USER


def _is_after_start(post: Post, position: Position, floor: int) -> bool:
    if post.created is None:
        return post.id > floor
    return post.created >= (position.start - CLOCK_DIFFERENCE if post.id > floor else position.start)


def _is_copy(post: Post, position: Position) -> bool:
    return post.created is not None and (post.created + _LATEST_ARRIVAL).timestamp() < position.written


def _is_older(post: Post, position: Position, *, undated: bool) -> bool:
    return post.created < position.start if post.created else undated
