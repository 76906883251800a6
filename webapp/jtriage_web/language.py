"""The language of a page: the one asked for in the address, else remembered, else the browser's."""

from datetime import timedelta
from typing import cast
from urllib.parse import urlencode

from flask import Flask, Response, g, request, url_for

from jtriage.model.language import LANGUAGES, Lang, Text

_COOKIE = "lang"


def install(app: Flask) -> None:
    app.jinja_env.globals.update(t=_translate, say=say, current_language=current_language)
    app.jinja_env.globals.update(other_language=other_language, address_in=address_in)
    app.after_request(_remember)


def supported(tag: str | None) -> Lang | None:
    """By the primary subtag alone: Werkzeug's own matching takes `zh-CN,en;q=0.5` for English."""
    primary = (tag or "").replace("_", "-").partition("-")[0].lower()
    return next((lang for lang in LANGUAGES if lang == primary), None)


def current_language() -> Lang:
    if "lang" not in g:
        accepted = sorted(request.accept_languages, key=lambda choice: choice[1], reverse=True)
        tags = [request.args.get("lang"), request.cookies.get(_COOKIE), *(tag for tag, q in accepted if q)]
        g.lang = next(filter(None, map(supported, tags)), "en")
    return cast(Lang, g.lang)


def other_language() -> Lang:
    return "en" if current_language() == "zh" else "zh"


def say(text: Text, /, **values: object) -> str:
    return text.say(current_language(), **values)


def address_in(lang: Lang) -> str:
    """This page in another language, or the first page if this one cannot be fetched again."""
    if request.method != "GET" or not request.endpoint:
        return url_for("scan.form", lang=lang)
    return "?" + urlencode(request.args.to_dict() | {"lang": lang})


def _translate(en: str, zh: str, /, **values: object) -> str:
    return say(Text(en, zh), **values)


def _remember(response: Response) -> Response:
    if response.mimetype == "text/html" and (chosen := supported(request.args.get("lang"))):
        response.set_cookie(_COOKIE, chosen, max_age=timedelta(days=365), httponly=True, samesite="Lax")
    response.vary.update(("Accept-Language", "Cookie") if request.endpoint != "static" else ())
    return response
