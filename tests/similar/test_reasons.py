import re

import pytest

from jtriage.pipeline import observe
from jtriage.similar import Index
from jtriage.similar.corpus import load_corpus
from jtriage.similar.entries import entries_of
from jtriage.similar.fitting import fit_index
from tests.similar.logs import own_report, similar, traceback

RECORD = "[f 0301 10:00:00.000001 64 {}] {}"
CUDA = "CUDA error at a.cc:9  code=700( cudaErrorIllegalAddress ) {}"
PAIRS = {
    "Both errors say `No space left on device`.": (
        traceback("OSError: [Errno 28] No space left on device"),
        traceback("OSError: cannot save the plot: No space left on device, giving up"),
    ),
    "Both errors say `Shape not match`.": (
        RECORD.format("one.cc:4", "Check failed xshape(3) == yshape(4) Shape not match, blue whale"),
        RECORD.format("two.cc:4", "Check failed xshape(5) == yshape(6) Shape not match for red green tiles"),
    ),
    "Both have the error code `cudaErrorIllegalAddress`.": (
        RECORD.format("one.cc:4", CUDA.format("copyWidgetToHost(a, b)")),
        RECORD.format("two.cc:4", CUDA.format("launchGadgetKernelNow()")),
    ),
}


@pytest.mark.parametrize("expected", PAIRS)
def test_the_reason_has_the_users_own_spelling(expected):
    known, asked = PAIRS[expected]
    index = Index(fit_index(entries_of([own_report(log=known, cause="disk-full")], observe)))
    assert [found.why for found in similar(asked, index=index)] == [expected]


def test_every_reason_is_a_sentence_and_quotes_only_what_was_pasted():
    reasons, quotations = set(), 0
    for report in load_corpus()[::2]:
        for text in (report.log, *report.summary):
            for found in similar(text, lang="zh", exclude=[report.id]):
                reasons.add(found.why)
                for quoted in re.findall("[`“](.+?)…?[`”]", found.why):
                    assert quoted in text
                    quotations += 1
    assert quotations > 100
    assert all(reason.endswith("。") for reason in reasons)
    assert not any(re.search("[a-zA-Z]", re.sub("`.+?`|“.+?”|Jittor", "", reason)) for reason in reasons)
    assert "两边的程序都因为段错误而崩溃。" in reasons


def test_a_chinese_question_is_quoted_by_a_whole_clause():
    best = similar("大家好，训练时显存不够，怎么办", lang="zh")[0]
    assert best.why.startswith("这份报告和你写的“训练时显存不够”相近。")
