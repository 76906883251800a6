"""The sentences that a capture may name. Saved logs hold the ids, so each keeps its meaning and fields."""

from jtriage.captured.sayings import shapes, silent
from jtriage.model.language import Text

SAYINGS = shapes.SAYINGS | silent.SAYINGS
#: By the summary's first sentence. A cause's own title names the check that failed, deep inside the layer.
TITLES = {
    "takes-channels": Text(
        "A layer was given a different number of channels than it was built for",
        "这一层构造时的通道数和实际输入对不上",
    ),
    "takes-features": Text(
        "A layer was given a different number of features than it was built for",
        "这一层构造时的特征数和实际输入对不上",
    ),
    "takes-size": Text(
        "A layer was given a different size than it was built for", "这一层构造时的大小和实际输入对不上"
    ),
    "takes-rank": Text("A layer was given the wrong number of axes", "这一层收到的输入维数不对"),
    "loss-shapes": Text("The output and the target of a loss do not match", "损失函数的输出和目标形状对不上"),
    "unpacked-shape": Text(
        "A Var has a different number of axes than the code expects", "Var 的维数和代码预期的不一样"
    ),
}
