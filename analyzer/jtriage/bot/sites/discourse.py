"""A Discourse forum as the bot sees it."""

from collections.abc import Iterator, Sequence

from jtriage.bot.sites.protocol import UNPROVEN, Position, Sighting, signed_in
from jtriage.configuration import SettingsError
from jtriage.forums.discourse import Discourse
from jtriage.forums.errors import ForumError
from jtriage.forums.threads import Post
from jtriage.forums.uploads import Uploads
from jtriage.kb.ids import digest
from jtriage.model.language import Text

#: A post can appear after others with higher ids: it was hidden, or slow to be saved.
_OVERLAP = 100
_PAGE = 50
_NEW_USER = Text(
    "the account has trust level 0, so Discourse limits its replies; raise it to 2",
    "这个账号的信任等级是 0，Discourse 会限制它回帖；请提升到 2",
)
_OTHERS_KEY = Text(
    "{url}: the key is {name}'s; set JTRIAGE_DISCOURSE_USER to that",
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
        self.thread, self.reply, self.edit = forum.thread, forum.reply, forum.edit

    def poll(self, position: Position) -> tuple[Sequence[Sighting], Position]:
        if position.floor is None:
            posts, floor = self._back_to_start(position)
        else:
            floor = position.floor
            posts = list(self._forum.recent_posts(after=max(int(position.newest) - _OVERLAP, 0)))
        fresh = [post for post in posts if post.id > floor or not _is_older(post, position, undated=True)]
        newest = max([position.newest, *(post.id for post in posts)])
        digests = {post.id: digest(post.text) for post in fresh}
        news = [post for post in fresh if position.seen.get(str(post.id)) != digests[post.id]]
        seen = {str(post_id): one for post_id, one in digests.items() if post_id > newest - _OVERLAP}
        sightings = [Sighting(post.thread, first=post.number) for post in reversed(news)]
        return sightings, position._replace(floor=floor, newest=newest, seen=seen)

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
            if old_in_a_row == _PAGE:
                break
        return posts, floor

    def signs_in(self) -> bool:
        try:
            return bool(self._forum.account())
        except ForumError:
            return False

    def check(self) -> Iterator[Text]:
        next(self._forum.recent_posts(), None)
        account = self._forum.account()
        name = account.get("username")
        if name and str(name).lower() != (self.user or "").lower():
            raise SettingsError(_OTHERS_KEY.filled(url=self.url, name=name))
        if any(account.get(mark) for mark in ("silenced", "silenced_till", "suspended_till")):
            raise SettingsError(_SILENCED.filled(url=self.url))
        yield signed_in(name)
        if account.get("trust_level") == 0 and not account.get("staff"):
            yield _NEW_USER
        yield UNPROVEN


def _is_older(post: Post, position: Position, *, undated: bool) -> bool:
    return post.created < position.start if post.created else undated
