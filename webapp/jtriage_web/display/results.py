"""The page that answers a scan or shows a share."""

from flask import render_template, url_for

from jtriage.intake.redaction import Masker, masked_report
from jtriage.kb.shares import Share
from jtriage.model.observed import Paste
from jtriage.model.report import Report
from jtriage.render.markdown import render_markdown
from jtriage.render.quoting import fenced
from jtriage.render.wording import outline
from jtriage_web.display.log_view import LogView
from jtriage_web.incoming.submissions import pack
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


POST_CHARACTERS = 32_000  # Discourse's limit
#: Left for the poster's own words.
_SPARE_CHARACTERS = 2000


def forum_post(report: Report, log: LogView, link: str | None = None) -> str:
    """With the link to a share, or else with as much of the log as fits."""
    limit = POST_CHARACTERS - _SPARE_CHARACTERS
    mask = Masker.of(report.runs)
    answer = render_markdown(masked_report(report, mask))[:limit]
    if link:
        return f"{answer}\n\n{link}\n"
    # Masks and fences make an excerpt longer than it was measured to be.
    for part in (0.8, 0.4, 0.1):
        excerpt = mask(log.excerpt(int(part * (limit - len(answer))))).strip()
        post = f"{answer}\n\n<details>\n<summary>log</summary>\n\n{fenced(excerpt)}\n\n</details>\n"
        if excerpt and len(post) <= limit:
            return post
    return answer
