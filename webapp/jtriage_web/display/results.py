"""The page that answers a scan or shows a share."""

from flask import render_template, url_for

from jtriage.kb.shares import Share
from jtriage.model.observed import Paste
from jtriage.render.wording import outline
from jtriage_web.display.feedback import questions
from jtriage_web.display.forum_post import forum_post
from jtriage_web.display.log_view import LogView
from jtriage_web.incoming.submissions import pack
from jtriage_web.language import current_language
from jtriage_web.scanning import public_report

_LONGEST_EDITABLE = 20_000


def result_page(
    paste: Paste, *, share: Share | None = None, delete_key: str | None = None, is_new: bool = False
) -> str:
    """`delete_key` is known to the browser that made the share."""
    report = public_report(paste, current_language())
    log, parts = LogView(paste, report), outline(report)
    link = url_for("shares.show", share_id=share.id, _external=True) if share else None
    asked = questions(parts.in_full if report.status == "diagnosed" else ())
    not_fixed = [each for each in asked if each.helped is False]
    return render_template(
        "result.html",
        report=report,
        outline=parts,
        log=log,
        post=forum_post(report, log, link, [each.finding for each in not_fixed]),
        carried=None if share else pack(paste),
        to_add_to=_editable(paste) if report.status in ("no-log", "incomplete") and not share else None,
        share=share,
        link=link,
        delete_key=delete_key,
        is_new=is_new,
        questions=asked,
        not_fixed=not_fixed,
    )


def _editable(paste: Paste) -> str:
    text = "".join(f"{line.text}\n" for segment in paste.segments for line in segment)
    return text if len(text) <= _LONGEST_EDITABLE else ""
