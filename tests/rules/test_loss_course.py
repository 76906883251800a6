"""A scan notices a loss that turns NaN or infinite."""

import pytest

from jtriage import analyze
from jtriage.model.report import Finding

FORMS = [
    "epoch {n} loss: {v}",
    "step={n} loss={v} lr=0.1",
    "Epoch: [{n}][10/391] Time 0.1 (0.1) Loss {v} ({v}) Prec@1 10.0",
    "iter {n} loss jt.Var([{v}], dtype=float32)",
    "iter {n}, loss:[{v}]",
    " {n}%|#   | {n}/100 [00:03<00:22, 3.91it/s, loss={v}]",
    "{{'loss': {v}, 'learning_rate': 5e-05, 'epoch': {n}}}",
    "{{'step': {n}, 'loss': np.float32({v})}}",
    '{{"mode": "train", "iter": {n}, "loss_cls": {v}}}',
    "[Epoch {n}/200] [Batch 3/938] [D loss: {v}] [G loss: 0.7]",
    "[{n}/25][0/782] Loss_D: {v} Loss_G: 1.2",
    "第 {n} 轮，训练损失：{v}",
    "第{n}步 损失值为 {v}",
    "2024-05-01 10:00:00,123 - mmdet - INFO - Epoch [{n}][50/7330]\tlr: 1e-3, eta: 1:00:00, loss_bbox: {v}",
    "Train Epoch: {n} [0/60000 (0%)]\tLoss: {v}",
    "step {n} | train/loss {v} | best_loss 0.5",
    "==> Epoch {n} Loss(train): {v}",
    "Epoch {n}: Average loss is {v}",
]
TABLES = [
    ("epoch  train_loss  valid_loss  accuracy", "{n}      {v}    0.52    0.81"),
    ("| Epoch | Train Loss | Val Acc |", "| {n} | {v} | 0.81 |"),
    ("step,loss,acc", "{n},{v},0.5"),
    (
        "Epoch GPU_mem box_loss cls_loss Size",
        "{n}/100 2.1G 1.2 {v} 640: 100%|###| 8/8 [00:02<00:00, 3.1it/s]",
    ),
]
ALL = [("", form) for form in FORMS] + TABLES


def log_of(header: str, form: str, *values: str, start: int = 1) -> str:
    return "\n".join([header, *(form.format(n=n, v=v) for n, v in enumerate(values, start))]) + "\n"


def found(log: str) -> Finding | None:
    return next((each for each in analyze(log, lang="en").findings if each.cause == "nan-or-inf"), None)


@pytest.mark.parametrize("bad", ["nan", "NaN", "inf"])
@pytest.mark.parametrize(("header", "form"), ALL)
def test_each_way_of_printing(header: str, form: str, bad: str) -> None:
    finding = found(log_of(header, form, "0.93", "0.81", bad, bad))
    assert finding
    assert f"was still 0.81, and is `{bad.lower()}` from line 4" in finding.explanation


@pytest.mark.parametrize(
    ("values", "start", "said", "advice"),
    [
        (["2.3", "1.9", "840.5", "3e+20", "inf"], 1, "grew from 1.9 to 3e+20", "Divide the learning rate"),
        (["nan", "nan"], 0, "when it is first printed, at line 2 (`step 0`)", "Check the first batch"),
        (["nan", "nan"], 500, "does not show the steps before", "Keep the input"),
        (
            ["0.5", "0.001", "0.02", "nan"],
            1,
            "from line 5 (`step 4`). The log shows no growth",
            "Keep the input",
        ),
        (["0.9", "nan", "0.8", "0.7", "0.6"], 1, "finite again later", "Skip any batch"),
        (["0.9", "nan", "0.8", "0.7", "0.6", "nan"], 1, "from line 7", "Keep the input"),
    ],
)
def test_the_course_decides_the_advice(values: list[str], start: int, said: str, advice: str) -> None:
    finding = found(log_of("", "step {n} loss {v}", *values, start=start))
    assert finding
    assert said in finding.explanation
    assert finding.remedies[0].text.startswith(advice)
    assert (finding.severity == "warning") == ("again" in said)


@pytest.mark.parametrize(
    "line",
    [
        "best_loss: inf",
        "epoch 0 min val loss: inf",
        "val_loss improved from inf to 0.52, saving model",
        "Validation loss decreased (inf --> 0.52). Saving model ...",
        "当前最佳损失：inf",
        "class 3 IoU: nan acc: nan",
        "epoch 0 loss 0.7 precision nan",
        "loss_scale: inf",
        "max_loss=inf, loss_weight=1.0",
        "step 0 loss inf",
        "loss = float('nan')",
        "if loss == nan:",
        "# stop when the loss is nan",
        'print("loss is nan")',
        "Why does my loss: nan appear after step 3?",
        "If the loss is nan, lower the rate.",
        "请问 loss 是 nan 怎么办",
        "loss info: cross entropy",
        "loss nan count: 0",
    ],
)
def test_what_is_no_such_loss(line: str) -> None:
    assert found(log_of(line, "step {n} loss {v}", "0.9", "0.8", "0.7")) is None


@pytest.mark.parametrize(("header", "form"), [ALL[0], ALL[3], ALL[11], TABLES[2]])
def test_in_the_middle_of_a_large_log(header: str, form: str) -> None:
    values = ["0.912345"] * 60_000 + ["55.0", "8e+12"] + ["nan"] * 60_000
    finding = found(log_of(header, form, *values))
    assert finding
    assert "grew from 0.912345 to 8e+12, and is `nan` from line 60004" in finding.explanation
