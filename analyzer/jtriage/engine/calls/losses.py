"""The loss classes of jittor.nn, which hand their attributes on to a function."""

from collections.abc import Mapping, Sequence

from jtriage.catalogue import api
from jtriage.engine.calls.applied import Applied
from jtriage.engine.calls.arguments import Argument, UnreadableError, bind
from jtriage.engine.calls.functions import applied
from jtriage.engine.calls.spellings import FORMS

#: Each stores its constructor's arguments under their own names.
LOSSES = {
    "CrossEntropyLoss": "cross_entropy_loss",
    "MSELoss": "mse_loss",
    "L1Loss": "l1_loss",
    "BCELoss": "bce_loss",
    "BCEWithLogitsLoss": "binary_cross_entropy_with_logits",
    "KLDivLoss": "kl_div_loss",
    "CTCLoss": "ctc_loss",
}


def call_loss(
    kind: str,
    attrs: Mapping[str, object],
    args: Sequence[object],
    kwargs: Mapping[str, object],
    release: str | None = None,
) -> Applied | None:
    """Call an instance of a class such as "MSELoss". None as for `call_function`."""
    form = FORMS.get(LOSSES.get(kind, ""))
    path = f"jittor.{kind}" if kind == "CTCLoss" else f"jittor.nn.{kind}"
    if form is None:
        return None
    stored = [each.name for signature in api.signatures(path, release) for each in signature.positional]
    try:
        given = bind(api.signatures(f"{path}.execute", release), args, kwargs, method=False)
        settings = [Argument(name, attrs[name], None) for name in stored if name in attrs]
        return applied(form(given + settings), release)
    except UnreadableError:
        return None
