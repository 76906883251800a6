"""The page that answers a scan or shows a share."""

from flask import render_template, url_for

from jtriage.kb.shares import Share
from jtriage.model.observed import Paste
from jtriage.render.outline import outline
from jtriage_web.display.forum_post import forum_post
from jtriage_web.display.log_view import LogView
from jtriage_web.incoming.signed_paste import pack
from jtriage_web.language import current_language
from jtriage_web.scanning import public_report, taking_turns


@taking_turns()
def result_page(
    paste: Paste,
    *,
    share: Share | None = None,
    delete_key: str | None = None,
    owns_share: bool = False,
    helped: bool | None = None,
) -> str:
    """`helped` is the answer just given to "did this fix it?"."""
    report = public_report(paste, current_language())
    log = LogView(paste, report)
    link = url_for("shares.show", share_id=share.id, _external=True) if share else None
    return render_template(
        "result.html",
        report=report,
        outline=outline(report),
        log=log,
        post=forum_post(report, log, link),
        carried=None if share else pack(paste),
        share=share,
        link=link,
        delete_key=delete_key,
        owns_share=owns_share,
        helped=helped,
    )
