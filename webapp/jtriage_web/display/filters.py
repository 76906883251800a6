"""What templates may call."""

import re
from datetime import UTC, datetime

from flask import Flask
from jinja2 import StrictUndefined
from markupsafe import Markup

from jtriage import __version__
from jtriage.model.language import Text
from jtriage.model.versions import in_words
from jtriage.render import plans, quoting, wording
from jtriage.rules import templates
from jtriage_web.guards.admin_auth import is_maintainer
from jtriage_web.incoming.bodies import LOG_BYTES
from jtriage_web.language import current_language, say
from jtriage_web.refusals import too_large
from jtriage_web.settings import current_settings

_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_AGES = (
    (86400, Text("1 day ago", "1 天前"), Text("{count} days ago", "{count} 天前")),
    (3600, Text("1 hour ago", "1 小时前"), Text("{count} hours ago", "{count} 小时前")),
    (60, Text("1 minute ago", "1 分钟前"), Text("{count} minutes ago", "{count} 分钟前")),
)


def install(app: Flask) -> None:
    app.jinja_env.undefined = StrictUndefined
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(prose=prose, web_url=web_url, age=age, gist=quoting.gist, title_of=title_of)
    app.jinja_env.filters.update(releases_in_words=lambda span: in_words(span, current_language()))
    app.jinja_env.globals.update(
        wording=wording,
        plans=plans,
        version=__version__,
        is_maintainer=is_maintainer,
        settings=current_settings,
        most_log_bytes=LOG_BYTES,
        too_large=too_large().advice,
    )


def prose(text: str) -> Markup:
    """Escaped, with what stands between backticks set as code."""
    parts = _CODE_SPAN.split(quoting.plain(text))
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if place % 2 else part for place, part in enumerate(parts))


def web_url(url: str | None) -> str | None:
    """An imported report may give anything as its link."""
    return url if url and url.startswith(("https://", "http://")) else None


def title_of(title: Text) -> str:
    """A rule's title, without the parts that only a log can fill in."""
    return templates.fill(say(title), {})


def age(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, one, several in _AGES:
        if (count := int(seconds // unit)) > 0:
            return say(one) if count == 1 else say(several, count=count)
    return say(Text("just now", "刚刚"))
