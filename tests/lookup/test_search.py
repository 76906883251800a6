import pytest
from click.testing import CliRunner

from jtriage import analyze
from jtriage.cli import main
from jtriage.kb.answering import search
from jtriage.lookup.answers import load_answers
from jtriage.lookup.ranking import ranker_for
from jtriage.rules import load_rulebook, templates
from jtriage.similar.corpus import load_corpus
from tests.kb.samples import add_rule
from tests.lookup.scoring import lead_of, misses, queries


@pytest.mark.parametrize(("part", "least"), [("tuning", 0.97), ("unseen", 0.9), ("blind", 0.85)])
def test_the_right_page_leads(part, least):
    count = sum(query.part == part for query in queries())
    assert count > 50
    assert len(misses(part)) <= count * (1 - least), misses(part)


@pytest.mark.parametrize(
    ("query", "lead"),
    [
        ("OOM", "cuda-out-of-memory"),
        ("装不上", "installing"),
        ("安装失败", "installing"),
        ("segfault", "segfault"),
        ("Segmentation fault (core dumped)", "segfault"),
        ("LNK2019", "windows-nvcc-link-flags"),
        ("memmory keeps growing", "memory-grows"),
        ("ＣＵＤＡ　１３", "cuda13-unsupported"),
        ("how to install photoshop", "-"),
        ("RuntimeError: the frobnicator's cudnn is missing", "-"),
        ("assert len(a.shape) > 2", "-"),
        ("long wait before training starts", "slow-compile"),
        ("Var怎么转numpy", "-"),
        ("how to initialize weights", "-"),
        ("怎么自定义损失函数", "-"),
        ("显卡风扇很响正常吗", "-"),
        ("how to freeze the backbone", "-"),
        ("how to make residual blocks", "-"),
        ("it freezes while loading weights", "hang"),
        ("怎么设置batch size", "-"),
        ("模型转到gpu", "use-gpu"),
        ("autodl上装不上", "installing"),
        ("how to add a batch dimension", "-"),
        ("怎么把label转成one hot", "-"),
        ("softmax怎么用", "name:F.softmax"),
        ("怎么清零梯度", "-"),
        ("为什么我的gpu没用上", "use-gpu"),
        ("how to zero the grad", "-"),
        ("_", "-"),
        ("\x00", "-"),
        ("torch..", "-"),
        ("~ , ? -", "-"),
    ],
)
def test_a_query_leads_with(query, lead):
    assert lead_of(query) == lead


def test_a_real_error_line_leads_with_the_cause_that_scan_gives():
    headlines = filter(None, (analyze(report.log).headline for report in load_corpus()[::3] if report.log))
    lines = {finding.evidence[0].text for finding in headlines if finding.evidence}
    causes = {line: found.cause for line in lines if (found := analyze(line).headline)}
    assert len(causes) > 60
    assert {line: lead_of(line) for line in causes} == causes


def test_each_page_is_found_by_its_id_and_titles():
    ranker = ranker_for(load_rulebook())
    for page in (*load_answers().values(), *load_rulebook().rules.values()):
        for query in (page.id, *page.title):
            assert ranker.rank(ranker.read(templates.fill(query, {})))[0].id == page.id, query


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("torch.clamp", "min_v"),
        ("torch.nn.functional.pad 怎么写", "`F.pad`"),
        ("what is torch.where in jittor", "`torch.where`"),
        ("argmax returns a tuple", "`torch.argmax`"),
        ("register_buffer", "`Module.register_buffer`"),
        ("jt.reindex", "Jittor has `jt.reindex`."),
        ("jt.concatt", "has no `jt.concatt`. You may mean `jt.concat`"),
        ("jt.flags.use_cuda", "`jt.flags.use_cuda`"),
    ],
)
def test_a_name_leads_with_the_table_or_the_catalogue(query, said):
    lead = search(query, "en", most_reports=0).lead
    assert (lead.kind, said in lead.title) == ("name", True), lead


def test_a_name_of_jittors_comes_with_its_signature():
    assert search("jt.reindex", "en").names[0].signatures[0].startswith("jt.reindex(x: Var, shape")


def test_a_rule_of_the_users_is_found_at_once():
    assert lead_of("gadget-broke") == "-"
    add_rule("gadget")
    assert lead_of("gadget-broke") == "gadget-broke"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("memory keeps growing", "total += loss.item()"),
        ("OOM", "cuda-out-of-memory: "),
        ("OSError: [Errno 28] No space left on device", "The disk is full"),
        ("how to cook rice", "no answer that fits"),
    ],
)
def test_the_command_line_prints_the_answer_itself(words, said):
    assert said in CliRunner().invoke(main, ["kb", "search", words, "--lang", "en"]).stdout
