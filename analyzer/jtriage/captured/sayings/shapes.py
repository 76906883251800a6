"""Of shape errors: the trail, where a size came from, and the repairs."""

from jtriage.model.language import Text

_FAULTS = {
    "takes-channels": Text(
        "{name} takes {expected} channels, but its input {shape} has {given} on axis {axis}.",
        "{name} 需要 {expected} 个通道，但输入 {shape} 的第 {axis} 维是 {given}。",
    ),
    "takes-features": Text(
        "{name} takes {expected} features, but its input {shape} has {given} on its last axis.",
        "{name} 需要 {expected} 维的特征，但输入 {shape} 的最后一维是 {given}。",
    ),
    "takes-size": Text(
        "{name} needs size {expected} on axis {axis} of {shape}, which has {given} there.",
        "{name} 需要 {shape} 的第 {axis} 维是 {expected}，实际是 {given}。",
    ),
    "built-for-other": Text(
        "{name} was built with {setting}, but its input {shape} needs {given}.",
        "{name} 构造时 {setting}，但它的输入 {shape} 对应的是 {given}。",
    ),
    "takes-rank": Text(
        "{name} takes {expected} axes, but is given {shape}.",
        "{name} 需要 {expected} 维的输入，收到的却是 {shape}。",
    ),
    "operand-sizes": Text(
        "In {name}, the shapes are {one} and {other}, and the sizes {a} and {b} do not match.",
        "{name} 里的两个形状是 {one} 和 {other}，其中 {a} 和 {b} 对不上。",
    ),
    "product-sizes": Text(
        "{name} multiplies {one} by {other}, whose inner sizes {a} and {b} differ.",
        "{name} 把 {one} 和 {other} 相乘，但相乘的维度 {a} 和 {b} 对不上。",
    ),
    "join-sizes": Text(
        "{name} joins {one} and {other}, whose sizes {a} and {b} differ on an axis that is not the joined "
        "one.",
        "{name} 要拼接 {one} 和 {other}，但拼接维度以外的 {a} 和 {b} 对不上。",
    ),
    "loss-shapes": Text(
        "{name} is given the output {output} and the target {target}, which do not match.",
        "{name} 收到的输出是 {output}，目标是 {target}，两者对不上。",
    ),
    "reshape-sizes": Text(
        "{name} asks for {sizes}, but the {count} elements of {shape} do not fit that shape.",
        "{name} 要把 {shape} 变成 {sizes}，但它的 {count} 个元素排不成这个形状。",
    ),
    "unpacked-shape": Text(
        "The shape {shape} is unpacked into {count} names.", "形状 {shape} 被解包成了 {count} 个变量。"
    ),
    "unpacked-rows": Text(
        "One Var of shape {shape} is unpacked into {count} names, row by row.",
        "一个形状为 {shape} 的 Var 被按行解包给了 {count} 个变量。",
    ),
    "checked-sizes": Text(
        "The program's own check on line {line} compares the sizes {a} and {b}.",
        "程序自己在第 {line} 行做了检查，比较的两个大小是 {a} 和 {b}。",
    ),
    "refuses": Text("{name} cannot take {shapes}.", "{name} 不能接受形状为 {shapes} 的输入。"),
    "too-small": Text(
        "By the time it reaches {name}, the input is only {shape}, which is too small for its window.",
        "到 {name} 时输入只剩 {shape}，对它的窗口来说太小了。",
    ),
    "from-join": Text(
        "The size {size} is `{parts}`, joined by {name}.", "{size} 是 {name} 拼接出来的：`{parts}`。"
    ),
    "from-flatten": Text(
        "The size {size} comes from {name}, which flattens {shape}.",
        "{size} 是 {name} 把 {shape} 展平得到的。",
    ),
    "from-both-directions": Text(
        "{name} is bidirectional, so it gives twice its hidden size of {half}.",
        "{name} 是双向的，所以输出是隐藏层大小 {half} 的两倍。",
    ),
    "from-settings": Text(
        "The size {size} is the setting {key} in {file}.", "{size} 是配置文件 {file} 里的 {key}。"
    ),
    "from-layer": Text("The size {size} comes from {name}.", "{size} 来自 {name}。"),
}

_NOTES = {
    "note-entered": Text("the shape goes wrong here", "形状从这里开始不对"),
    "note-size": Text("the {size} comes from here", "{size} 从这里来"),
    "note-made-of": Text("`{parts}` makes {size} here", "`{parts}` 在这里得到 {size}"),
    "note-lazy": Text("the op that failed computes this", "出错的算子算的就是这个结果"),
    "note-built": Text("built with {setting}", "构造时 {setting}"),
}

#: Each id is a kind of repair.
REPAIRS = {
    "layer-size": Text(
        "Build {name} with the size of its input, {wanted}, instead of {had}.",
        "构造 {name} 时，把 {had} 改成实际输入的大小 {wanted}。",
    ),
    "written-size": Text(
        "Change the size that {name} asks for from {had} to {wanted}.",
        "把 {name} 要求的大小从 {had} 改成 {wanted}。",
    ),
    "produced-size": Text(
        "Change the output size of {name} from {had} to {wanted}.", "让 {name} 输出 {wanted}，而不是 {had}。"
    ),
    "size-as-before": Text(
        "Give this data the size that {name} has already run on. That input was {wanted}, and this is {had}.",
        "把这份数据改成 {name} 之前跑通时的大小：那时的输入是 {wanted}，现在是 {had}。",
    ),
    "reshape-size": Text(
        "Give {name} the sizes that its input {shape} really has.",
        "按输入的实际形状 {shape} 来写 {name} 的大小。",
    ),
    "follow-batch": Text(
        "Read the batch size from the batch itself. It is not always the size that was set, because the "
        "last batch of an epoch is often smaller.",
        "batch 的大小要从当前这个 batch 里取：它不一定等于设定的 batch size，比如最后一个 batch 往往不满。",
    ),
    "swapped-arguments": Text(
        "Swap the two sizes, which are in the wrong order.", "这两个大小写反了，对调即可。"
    ),
    "stale-width": Text(
        "Update {name} after this layer, which gives {wanted}. The next layer is built from it.",
        "这一层输出 {wanted}，之后要更新 {name}，因为下一层是按它构造的。",
    ),
    "stride": Text(
        "Give {name} `{setting}={wanted}`, not {had}, so that the sizes match again.",
        "把 {name} 的 {setting} 从 {had} 改成 {wanted}，尺寸就能对上。",
    ),
    "padding": Text(
        "Give {name} `{setting}={wanted}`, not {had}, so that it neither trims nor widens the edges of the "
        "feature map.",
        "把 {name} 的 {setting} 从 {had} 改成 {wanted}，特征图的边缘就不会多也不会少。",
    ),
    "kernel": Text(
        "Give {name} a kernel of {wanted}, not {had}, to suit its padding and stride.",
        "把 {name} 的 kernel 大小从 {had} 改成 {wanted}，与它的 padding 和 stride 相配。",
    ),
    "whole-map-pooling": Text(
        "Let {name} average the whole feature map, whatever its size. Its fixed window does not suit "
        "{shape}.",
        "让 {name} 对整张特征图求平均，不论它多大。固定大小的窗口不适合 {shape}。",
    ),
    "resize-to-match": Text(
        "Resize to the size of the other feature map. {name} gives {had}, but the other one has {wanted}.",
        "直接缩放到另一个特征图的尺寸：{name} 得到的是 {had}，而另一个是 {wanted}。",
    ),
    "max-values": Text(
        "Remove the `[0]` after {name}. In Jittor that call returns only the values, so `[0]` takes the "
        "first sample.",
        "去掉 {name} 后面的 `[0]`。Jittor 里这个调用只返回值，不返回下标，所以 `[0]` 取到的是第一个样本。",
    ),
    "max-unpacked": Text(
        "Assign {name} to one name. In Jittor that call returns only the values, with no indices.",
        "把 {name} 的结果赋给一个变量。Jittor 里这个调用只返回值，不返回下标。",
    ),
    "other-axis": Text("Use axis `{axis}` in {name}.", "{name} 应该作用在维度 `{axis}` 上。"),
    "other-order": Text("Use the axes `{axis}` in {name}.", "{name} 的维度应该写成 `{axis}`。"),
    "other-subscript": Text(
        "Write `[{index}]`: {name} indexes the wrong axis.", "写成 `[{index}]`：{name} 取错了维度。"
    ),
    "other-function": Text("Use {other} in {name}.", "{name} 里应该用 {other}。"),
    "keep-axis": Text(
        "Keep the axis that {name} reduces, so that the other axes still line up.",
        "让 {name} 保留被归约的维度，其余维度才能对齐。",
    ),
    "drop-axis": Text("Let {name} drop the axis that it reduces.", "不要让 {name} 保留被归约的维度。"),
    "needless-call": Text(
        "Leave out the last step of {name}: the shape was right before it.",
        "去掉 {name} 的最后一步：在它之前形状是对的。",
    ),
    "batch-first": Text(
        "Tell {name} that the batch comes first. By default it treats the first axis as the time steps.",
        "给 {name} 指明第 0 维是 batch。它默认把第 0 维当作时间步。",
    ),
    "channels-first": Text(
        "Move the channels in front of the height and the width. The data is {shape}, "
        "with its channels last.",
        "把通道维挪到高和宽的前面。现在数据是 {shape}，通道在最后一维。",
    ),
    "missing-transpose": Text(
        "Add {code}: {name} is {shape}, and its axes are in the wrong order.",
        "加上 {code}：{name} 的形状是 {shape}，维度顺序不对。",
    ),
    "transpose-round": Text(
        "Transpose before {name}, and back after it: its input {shape} does not have its features on the "
        "axis that it reads.",
        "在 {name} 之前转置，之后再转回来：输入 {shape} 的特征不在它要处理的那一维上。",
    ),
    "batch-axis": Text(
        "Add {code}: {name} is one sample, {shape}, and the model takes a batch.",
        "加上 {code}：{name} 是单个样本 {shape}，而模型需要一个 batch。",
    ),
    "channel-axis": Text(
        "Add {code}: {name} is {shape}, and even a single channel needs its axis.",
        "加上 {code}：{name} 的形状是 {shape}，即使只有一个通道也要有通道维。",
    ),
    "missing-axis": Text(
        "Add {code}: {name} is {shape}, which lacks an axis.",
        "加上 {code}：{name} 的形状是 {shape}，少了维度。",
    ),
    "line-up-axes": Text(
        "Add {code}, so that the axes of {shape} line up with those of {other}.",
        "加上 {code}，让 {shape} 的各个维度和 {other} 对齐。",
    ),
    "spare-axis": Text(
        "Add {code}: {name} is {shape}, which has one axis too many.",
        "加上 {code}：{name} 的形状是 {shape}，多了一维。",
    ),
    "missing-flatten": Text(
        "Flatten {shape} before {layer}. That gives the {wanted} features that it was built for.",
        "在 {layer} 之前把 {shape} 展平，正好得到它需要的 {wanted} 维特征。",
    ),
    "missing-pooling": Text(
        "Pool {shape} before {layer}, which was built for its {wanted} channels alone.",
        "在 {layer} 之前对 {shape} 做全局池化：它是按 {wanted} 个通道构造的。",
    ),
    "missing-repeat": Text(
        "Repeat {name} {wanted} times, since a concatenation does not broadcast.",
        "把 {name} 重复 {wanted} 次，因为拼接不会自动广播。",
    ),
    "missing-slice": Text(
        "Cut {name} from the length {had} to this input's length, {wanted}.",
        "{name} 的长度是 {had}，要截到当前输入的 {wanted}。",
    ),
    "other-variable": Text(
        "Use {other}, which is {wanted}, in place of {name}, which is {shape}.",
        "这里应该用 {other}（{wanted}），而不是 {name}（{shape}）。",
    ),
    "unjoined-variable": Text(
        "Add {other} to {name}. It is computed, and then never used.",
        "把 {other} 加进 {name}：它算出来之后一直没有用到。",
    ),
    "unpassed-argument": Text(
        "Pass {other} to {name}, which is built without it.", "构造 {name} 时漏传了 {other}。"
    ),
    "unpacked-order": Text("Unpack the axes as {code}.", "按 {code} 的顺序解包各个维度。"),
    "every-pair": Text(
        "If {name} is meant for every pair of rows, add an axis to each side.",
        "如果 {name} 要对两边的每一对行都做计算，就给两边各加一维。",
    ),
    "other-layer": Text("Call {other} here, not {name}.", "这里应该调用 {other}，而不是 {name}。"),
    "uncalled-layer": Text("Pass {name} through {other} first.", "先让 {name} 经过 {other}。"),
    "swapped-operands": Text("Swap {name} and {other}.", "把 {name} 和 {other} 对调。"),
    "shortcut-condition": Text(
        "Build the projection of {name} whenever the block changes the channels or the size.",
        "只要通道数或尺寸变了，{name} 的 shortcut 就需要投影。",
    ),
    "class-indices": Text(
        "Turn {name} into class indices. In Jittor, `argmax` gives the indices first and then the values.",
        "把 {name} 转成类别下标。Jittor 的 `argmax` 先返回下标，再返回值。",
    ),
    "one-hot": Text(
        "Turn {name} into one-hot rows, since this loss compares element by element.",
        "把 {name} 转成 one-hot，因为这个损失是逐元素比较的。",
    ),
    "row-per-label": Text(
        "Reshape {name} to one row for each label.", "把 {name} reshape 成每个标签对应一行。"
    ),
    "reshape-alike": Text(
        "Reshape the output and the target to the same shape. They have the same number of elements.",
        "把输出和目标变成同一个形状，它们的元素个数是一样的。",
    ),
    "same-selection": Text(
        "Pick the same rows from {name} as from the other side of the loss.",
        "{name} 也要按同样的下标来选，和损失的另一边保持一致。",
    ),
    "unshifted-input": Text(
        "Add {code} to {name}: the targets leave out the first step, so the input must leave out the last.",
        "给 {name} 加上 {code}：目标去掉了第一个时间步，输入就要去掉最后一个。",
    ),
    "one-step": Text(
        "Add {code} to {name}: there is one target for each sequence, but an output for each of its steps.",
        "给 {name} 加上 {code}：每个序列只有一个目标，而现在每个时间步都有输出。",
    ),
    "place-to-look": Text(
        "Look at line {line}. The shapes would fit with {code}, but the program does not "
        "show that this is what you meant.",
        "请检查第 {line} 行。改成 {code} 形状就能对上，但从程序里看不出这是不是你的本意。",
    ),
}

_CHOICES = {
    "choose-if-meant": Text(
        "This is inferred from the shapes alone, so check that it is what you meant.",
        "这只是从形状推出来的，请确认它符合你的本意。",
    ),
    "choose-data": Text(
        "This is right if the data has the shape that you meant. If not, correct it where it is loaded.",
        "前提是数据的形状符合你的预期；否则应该去改读取数据的地方。",
    ),
    "choose-consumer": Text(
        "Choose this if the code before it is what you intend.", "如果它前面的部分符合你的设计，选这个。"
    ),
    "choose-producer": Text(
        "Choose this if the code after it is what you intend.", "如果它后面的部分符合你的设计，选这个。"
    ),
    "choose-variable": Text(
        "Choose this if the layers are right, and the wrong Var was passed.",
        "如果各层没错，只是传错了变量，选这个。",
    ),
    "choose-layer": Text(
        "Choose this if that layer was meant to run here.", "如果这里本来就该经过那一层，选这个。"
    ),
    "choose-resolution": Text(
        "Choose this if the size that this layer gives is the wrong one.",
        "如果是这一层输出的尺寸不对，选这个。",
    ),
    "choose-any-size": Text(
        "Choose this if the model must take images of any size.", "如果模型要支持任意尺寸的图片，选这个。"
    ),
    "choose-average": Text(
        "Choose this if you want one result for each sample.", "如果每个样本只要一个结果，选这个。"
    ),
    "choose-order": Text(
        "Choose this if both sizes are right, and only their order is wrong.",
        "如果两个大小都对，只是顺序反了，选这个。",
    ),
    "choose-layout": Text(
        "Choose this if the layers' sizes are right, and the axes should be in this order.",
        "如果各层的大小没错，而且维度本来就该这样排，选这个。",
    ),
}

_TRIALS = {
    "further-edit": Text(
        "Another shape error would follow, and the edit on line {line} is for that one.",
        "之后还会遇到另一个形状错误，第 {line} 行的修改就是针对它的。",
    ),
    "tried-program": Text(
        "With this edit {name} gives {shape} on jtriage's reference engine, and no shape error follows.",
        "这样改之后，{name} 在 jtriage 的参考引擎上得到 {shape}，后面也没有再出现形状冲突。",
    ),
    "tried-part": Text(
        "With this edit {name} gives {shape} on jtriage's reference engine. Only a part of the program was "
        "checked.",
        "这样改之后，{name} 在 jtriage 的参考引擎上得到 {shape}。只推演了程序的一部分。",
    ),
    "tried-line": Text(
        "With this edit the shapes on the failing line fit on jtriage's reference engine.",
        "这样改之后，在 jtriage 的参考引擎上，报错那一行的形状能对上。",
    ),
    "tried-further": Text(
        "With this edit {name} runs on jtriage's reference engine, "
        "and the next shape error is on line {line}.",
        "这样改之后，{name} 在 jtriage 的参考引擎上能跑通，下一个形状错误在第 {line} 行。",
    ),
    "tried-layer": Text(
        "With {setting} the layer alone runs on jtriage's reference engine and gives {shape}. "
        "The edit itself was not run.",
        "{setting} 时，这一层单独在 jtriage 的参考引擎上能跑通，得到 {shape}。这处修改本身没有运行过。",
    ),
}

SAYINGS: dict[str, Text] = _FAULTS | _NOTES | REPAIRS | _CHOICES | _TRIALS
