"""Of wrong results that raise nothing."""

import re

from jtriage.model.language import Text

SAYINGS: dict[str, Text] = {
    # What was seen.
    "embedding-index": Text(
        "{name} has {size} rows, and was given ids from {low} to {high}. Jittor does not check them: past"
        " the end it reads other memory, and a negative id counts from the last row.",
        "{name} 只有 {size} 行，收到的 id 却是从 {low} 到 {high}。Jittor 不检查 id："
        "超出末尾时读到的是别处的内存，负数则从最后一行倒数。",
    ),
    "index-past-axis": Text(
        "Axis {axis} of a Var of shape {shape} was indexed with values from {low} to {high}. Jittor does "
        "not check an index that is a Var or an array, so it reads or writes other memory.",
        "形状为 {shape} 的 Var，第 {axis} 维用到的下标是从 {low} 到 {high}。下标是 Var 或数组时 Jittor "
        "不做检查，会读写别处的内存。",
    ),
    "label-past-classes": Text(
        "{name} has {classes} classes, numbered 0 to {last}, and was given labels from {low} to {high}.",
        "{name} 有 {classes} 个类别，编号是 0 到 {last}，收到的标签却是从 {low} 到 {high}。",
    ),
    "label-dropped": Text(
        "Jittor raises no error for a label that is not one of the classes, and such a sample is never "
        "learnt.",
        "标签不属于任何类别时 Jittor 不会报错，这样的样本永远学不到。",
    ),
    "label-read": Text(
        "For a label that is not one of the classes, Jittor reads the wrong place, so the loss is wrong.",
        "标签不属于任何类别时 Jittor 会读错位置，算出的 loss 是错的。",
    ),
    "signed-labels": Text(
        "The loss at line {line} was given only the labels -1 and 1, and -1 is not a class. Those samples "
        "are never learnt as a class of their own.",
        "第 {line} 行的 loss 收到的标签只有 -1 和 1，而 -1 不是任何一个类别，"
        "这些样本不会被当作单独的一类来学习。",
    ),
    "picture-labels": Text(
        "The loss at line {line} has two classes, and was given only the labels 0 and 255. Jittor leaves "
        "out every 255, so class 1 is never learnt.",
        "第 {line} 行的 loss 有两个类别，收到的标签却只有 0 和 255。Jittor 会跳过所有的 255，"
        "所以类别 1 永远学不到。",
    ),
    "loss-broadcast": Text(
        "{name} was given {left} and {right}, which broadcast to {result}. So each prediction is compared"
        " with every target, and the loss is wrong.",
        "{name} 收到的是 {left} 和 {right}，两者被广播成了 {result}。"
        "于是每个预测值都和所有目标值做了比较，算出的 loss 是错的。",
    ),
    "operator-broadcast": Text(
        "The {operator} at line {line} has {left} on its left and {right} on its right, which broadcast to "
        "{result}. So each sample is paired with every other sample, and the sum or mean is not the one "
        "that was meant.",
        "第 {line} 行的 {operator} 左边是 {left}，右边是 {right}，两者被广播成了 {result}。"
        "于是每个样本都和其他所有样本配了对，求和或求平均得到的不是想要的结果。",
    ),
    "nan-of-function": Text(
        "The first {flaw} comes from {function} at line {line}, whose input ranged from {low} to {high}.",
        "第一个 {flaw} 来自第 {line} 行的 {function}，它的输入范围是 {low} 到 {high}。",
    ),
    "nan-of-division": Text(
        "The first {flaw} comes from the division at line {line}, whose divisor ranged from {low} to {high}.",
        "第一个 {flaw} 来自第 {line} 行的除法，除数的范围是 {low} 到 {high}。",
    ),
    "nan-of-nothing": Text(
        "The first {flaw} comes from {function} at line {line}.",
        "第一个 {flaw} 来自第 {line} 行的 {function}。",
    ),
    "nan-of-layer": Text(
        "{name}, called at line {line}, is the first layer whose output holds {flaw}.",
        "第 {line} 行调用的 {name} 是第一个输出里含有 {flaw} 的层。",
    ),
    "nan-of-data": Text(
        "The data that line {line} gives the model already holds {flaw}. When it reaches {name}, with the "
        "shape {shape}, that affects {count} of its values.",
        "第 {line} 行传给模型的数据里已经有 {flaw}。传到 {name} 时，"
        "形状为 {shape} 的输入里有 {count} 个这样的值。",
    ),
    "nan-of-given": Text(
        "The input of {name} at line {line} already holds {flaw}, in {count} of its values. Its shape is "
        "{shape}. It comes from the data, or from the code just before.",
        "第 {line} 行 {name} 的输入里已经有 {flaw}，形状为 {shape} 的输入里有 {count} 个这样的值。"
        "它来自数据，或者紧挨在前面的代码。",
    ),
    "nan-of-weights": Text(
        "The {weight} of {name} holds NaN or infinity before any training, so it was loaded or initialised"
        " that way.",
        "还没有训练，{name} 的 {weight} 里就有 NaN 或 inf，所以是加载或初始化时带进来的。",
    ),
    "nan-of-unknown": Text(
        "The result at line {line} is NaN or infinite, and the layers that could be read before it are"
        " finite.",
        "第 {line} 行的结果是 NaN 或 inf，而在它之前能读到的各层输出都是有限值。",
    ),
    "inside-layer": Text(
        "That is inside {name}.",
        "这一行在 {name} 里。",
    ),
    "at-step": Text(
        "It happened in training step {step}.",
        "这发生在训练的第 {step} 步。",
    ),
    "infinite-slope": Text(
        "The loss was finite, but its gradient was not: {function} at line {line} was given {edge}, where "
        "its slope is infinite.",
        "loss 是有限值，梯度却不是：第 {line} 行的 {function} 收到了 {edge}，它在这一点的导数是无穷大。",
    ),
    "nan-gradient": Text(
        "By training step {step}, a gradient had become NaN or infinite while the loss was still finite.",
        "到训练的第 {step} 步，loss 还是有限值，梯度却已经出现 NaN 或 inf。",
    ),
    "nan-gradient-of-layer": Text(
        "By training step {step}, the gradient of {name} had become NaN or infinite while the loss was"
        " still finite. Check that layer's input, and the code after it.",
        "到训练的第 {step} 步，loss 还是有限值，{name} 的梯度却已经出现 NaN 或 inf。"
        "请检查这一层的输入和它后面的代码。",
    ),
    "diverged": Text(
        "The loss grew from {first} to {last}, and was NaN or infinite in training step {step}: the"
        " training diverged.",
        "loss 从 {first} 涨到 {last}，在训练的第 {step} 步变成 NaN 或 inf：训练发散了。",
    ),
    "weights-missed": Text(
        "Line {line} did not load {missed} of the model's {total} weights, such as {first}. Jittor goes on "
        "without an error, so these do not have the checkpoint's values.",
        "第 {line} 行之后，模型的 {total} 个权重里有 {missed} 个没有加载上，比如 {first}。"
        "Jittor 不会因此报错，这些权重仍然是加载之前的值。",
    ),
    "own-weights": Text(
        "Line {line} loads only the model's own weights back: not one key of the checkpoint replaced them.",
        "第 {line} 行加载的全是模型自己原来的权重：权重文件里没有一个键替换掉它们。",
    ),
    "live-weights": Text(
        "Line {line} restores nothing. `state_dict()` gives the model's own Vars, not copies, so the "
        "{steps} training steps since then changed them too.",
        "第 {line} 行什么也没有恢复。`state_dict()` 返回的是模型自己的 Var 而不是副本，"
        "之后的 {steps} 步训练把它们也一起改掉了。",
    ),
    "no-gradient": Text(
        "{name} runs in training and never gets a gradient.",
        "{name} 参与了训练时的计算，却从来没有得到梯度。",
    ),
    "cut-by-read": Text(
        "At line {at}, `.{read}` takes the values out of the graph, so the Var that is made from them has "
        "no link to the earlier computation.",
        "第 {at} 行的 `.{read}` 把数值取出了计算图，再用它们构造的 Var 和前面的计算没有任何联系。",
    ),
    "no-gradient-at-all": Text(
        "Every gradient of the loss at line {line} is zero, so nothing is trained.",
        "第 {line} 行的 loss 算出的梯度全是 0，什么都没有被训练。",
    ),
    "plain-container": Text(
        "{name} is kept in {container}, a plain list or dictionary, where `parameters()`, `eval()` and"
        " `save()` do not look. So it is neither trained nor saved.",
        "{name} 放在普通的 list 或 dict（{container}）里，`parameters()`、`eval()` 和 `save()` 都找不到它，"
        "所以它既不会被训练，也不会被保存。",
    ),
    "stale-optimizer": Text(
        "The optimizer lacks {name}, and holds weights that the model no longer has. So that layer is"
        " never trained.",
        "优化器里没有 {name}，却有模型已经不再使用的权重，所以这一层不会被训练。",
    ),
    "rebuilt": Text(
        "{name} is built inside `execute`, so it has fresh random weights in every call and never learns.",
        "{name} 是在 `execute` 里构建的，每次调用都是新的随机权重，永远学不到东西。",
    ),
    "no-step": Text(
        "Line {line} computed gradients {passes} times, and the weights never changed.",
        "第 {line} 行计算了 {passes} 次梯度，权重却一直没有变化。",
    ),
    "old-gradients": Text(
        "Line {line} stepped the optimizer {times} times with no new gradients. Jittor's `zero_grad()` does"
        " not clear the old ones, so they were applied again.",
        "第 {line} 行有 {times} 次在没有新梯度的情况下调用了 `step()`。"
        "Jittor 的 `zero_grad()` 不会清除旧的梯度，所以旧梯度被反复使用。",
    ),
    "hidden-weight": Text(
        "The {weight} of {name} is not a parameter for Jittor, which skips plain lists and names that start "
        "with an underscore. So it is neither trained nor saved.",
        "{name} 的 {weight} 在 Jittor 看来不是参数：普通的 list 和以下划线开头的名字都会被跳过，"
        "所以它既不会被训练，也不会被保存。",
    ),
    "trained-buffer": Text(
        "The optimizer trains the buffer {weight} of {name}. Unlike PyTorch's, Jittor's `parameters()`"
        " includes buffers.",
        "优化器在训练 {name} 的 buffer {weight}。和 PyTorch 不同，Jittor 的 `parameters()` 包含 buffer。",
    ),
    "all-frozen": Text(
        "At line {line} every weight has its gradient stopped, so the step changes nothing.",
        "执行到第 {line} 行时，所有权重都停止了梯度，这一步什么也不会更新。",
    ),
    "eval-freezes": Text(
        "Unlike PyTorch's, Jittor's `eval()` stops the gradients until `train()` is called.",
        "和 PyTorch 不同，Jittor 的 `eval()` 会停止梯度，直到再调用 `train()`。",
    ),
    "dropout-off": Text(
        "{name} dropped nothing in training. Unlike PyTorch's, Jittor's Dropout is off until `train()` is"
        " called.",
        "训练时 {name} 什么也没有丢弃。和 PyTorch 不同，Jittor 的 Dropout 在调用 `train()` 之前是关闭的。",
    ),
    "norm-in-training": Text(
        "Line {line} evaluates the model with {name} in training mode, so it uses each batch's statistics"
        " and overwrites those that it learnt.",
        "第 {line} 行评估模型时 {name} 还处在训练模式，用的是每个 batch 自己的统计量，"
        "还会覆盖已经学到的统计量。",
    ),
    "dropout-in-training": Text(
        "Line {line} evaluates the model with {name} in training mode, so it drops values at random.",
        "第 {line} 行评估模型时 {name} 还处在训练模式，会随机丢弃数值。",
    ),
    "squashed-twice": Text(
        "{loss} at line {loss_line} is given the result of a {function}, and applies it again itself, which "
        "makes the gradients very small.",
        "第 {loss_line} 行的 {loss} 收到的是 {function} 的结果，而它自己还会再做一次，梯度因此被压得很小。",
    ),
    "softmax-to-nll": Text(
        "`nll_loss` at line {loss_line} is given probabilities, but needs their logarithms.",
        "第 {loss_line} 行的 `nll_loss` 收到的是概率，而它需要的是概率的对数。",
    ),
    "softmax-of-batch": Text(
        "The {function} at line {line} is over axis 0 of {shape}, which is the batch, and its result goes"
        " to the loss. So samples are compared with each other, and not classes.",
        "第 {line} 行的 {function} 是沿 {shape} 的第 0 维做的，这一维是 batch 维，而它的结果被传给了 loss。"
        "于是互相比较的是样本，而不是类别。",
    ),
    "softmax-of-all": Text(
        "The {function} at line {line} is given no axis, so Jittor normalises all of {shape} together and "
        "not each row.",
        "第 {line} 行的 {function} 没有指定维度，Jittor 会把整个 {shape} 一起归一化，而不是逐行归一化。",
    ),
    "softmax-of-one": Text(
        "The softmax at line {line} is over the last axis of {shape}, which has one value, so its result is"
        " a constant.",
        "第 {line} 行的 softmax 是沿 {shape} 的最后一维做的，这一维只有一个值，所以结果是常数。",
    ),
    "one-class": Text(
        "The cross-entropy at line {line} is given scores of shape {shape}. With only one class, it is "
        "always 0.",
        "第 {line} 行的交叉熵收到的分数形状是 {shape}。只有一个类别时它恒为 0。",
    ),
    "not-probabilities": Text(
        "{name} needs probabilities, but was given values from {low} to {high}. Jittor does not check them, "
        "so the loss is wrong.",
        "{name} 需要的是概率，收到的值却是从 {low} 到 {high}。Jittor 不做检查，算出的 loss 是错的。",
    ),
    "not-log-probabilities": Text(
        "{name} needs log-probabilities, which are at most 0, but was given values up to {high}. Such a "
        "loss can fall for ever without the model learning.",
        "{name} 需要的是不大于 0 的对数概率，收到的值却大到 {high}。"
        "这样的 loss 可以一直下降，模型却没有学到东西。",
    ),
    "target-range": Text(
        "{name} needs targets from 0 to 1, but was given targets from {low} to {high}. Jittor does not "
        "check them, so the loss is wrong.",
        "{name} 的目标值应在 0 到 1 之间，收到的却是从 {low} 到 {high}。"
        "Jittor 不做检查，算出的 loss 是错的。",
    ),
    "time-first": Text(
        "Jittor's {name} puts time first even with `batch_first=True`. So axis 1 of {shape}, which line "
        "{line} uses as time, is the batch.",
        "即使设置了 `batch_first=True`，Jittor 的 {name} 的输出仍然是时间在前。所以第 {line} 行当作时间的第 "
        "1 维，在 {shape} 里其实是 batch 维。",
    ),
    "time-first-input": Text(
        "{name} has no `batch_first`, so it runs along axis 0. Line {line} uses axis 1 of its output "
        "{shape} as time, but that is the batch.",
        "{name} 没有设置 `batch_first`，所以它沿第 0 维递推。第 {line} 行把输出 {shape} 的第 1 维当作时间，"
        "而那一维是 batch 维。",
    ),
    "values-as-indices": Text(
        "Jittor's {function} gives the indices first and the values second. Line {used} uses the values as"
        " indices.",
        "Jittor 的 {function} 先返回下标，再返回值。第 {used} 行把值当成了下标。",
    ),
    "mean-of-bool": Text(
        "The mean of booleans at line {line} is a whole number in Jittor, so any fraction below 1 becomes 0.",
        "第 {line} 行对布尔值求平均，Jittor 给出的是整数，小于 1 的比例都会变成 0。",
    ),
    "byte-sum": Text(
        "The sum at line {line} should reach {total}, but Jittor keeps a sum of uint8 in uint8, which "
        "overflows at 256.",
        "第 {line} 行的和应该达到 {total}，但 Jittor 对 uint8 求和的结果仍是 uint8，到 256 就会溢出。",
    ),
    "byte-input": Text(
        "{name} was given uint8 values up to {high}. PyTorch would refuse them; Jittor uses them unscaled.",
        "{name} 收到的是最大为 {high} 的 uint8 值。PyTorch 会报错，Jittor 则不做缩放直接使用。",
    ),
    # What to change.
    "more-rows": Text(
        "Build the embedding with at least {rows} rows: one more than the largest id, counting padding and"
        " special tokens.",
        "把 Embedding 的行数改成至少 {rows}：要比最大的 id 多 1，padding 和特殊 token 也要算上。",
    ),
    "renumber-ids": Text(
        "If these are the data's own ids, number the distinct ones from 0 to {last} where the data is read,"
        " as `np.unique(ids, return_inverse=True)[1]` does. If they are hashes, take them modulo the size.",
        "如果这些是数据里原始的 id，请在读取数据的地方把它们重新编成 0 到 {last} 的连续编号，"
        "比如用 `np.unique(ids, return_inverse=True)[1]`。如果是哈希值，请对表的大小取模。",
    ),
    "threshold-mask": Text(
        "Turn the mask into 0 and 1 where it is read, as in `(mask > 127).astype(np.int32)`.",
        "在读取 mask 的地方把它转成 0 和 1，比如 `(mask > 127).astype(np.int32)`。",
    ),
    "give-loss": Text(
        "Give each step its loss, as in `optimizer.step(loss)`, or call `optimizer.backward(loss)` first.",
        "每一步都把 loss 传进去，比如 `optimizer.step(loss)`，或者在它之前调用 `optimizer.backward(loss)`。",
    ),
    "no-negative-ids": Text(
        "Give padding and unknown tokens an id of their own, from 0 up, in place of {low}.",
        "给 padding 和未知 token 分配自己的非负 id，不要用 {low}。",
    ),
    "count-from-zero": Text(
        "If the numbers count from 1, subtract 1 where they are read from the data.",
        "如果编号是从 1 开始的，请在读取数据的地方减 1。",
    ),
    "keep-in-axis": Text(
        "Keep the indices from 0 to {last}. Replace a padding value before the look-up, and mask the result"
        " afterwards.",
        "让下标保持在 0 到 {last} 之间。padding 值要在取值之前换掉，取完再用 mask 去掉。",
    ),
    "more-classes": Text(
        "If these are all real classes, give the last layer at least {classes} outputs, or number the"
        " classes from 0 without gaps.",
        "如果这些都是真实的类别，把最后一层的输出改成至少 {classes} 个，或者把类别从 0 开始连续编号。",
    ),
    "ignore-label": Text(
        "If the label marks samples to skip, use `nn.cross_entropy_loss` and name it in `ignore_index`.",
        "如果这个标签表示要跳过的样本，请用 `nn.cross_entropy_loss`，并把它传给 `ignore_index`。",
    ),
    "unsign-labels": Text(
        "Turn the labels into 0 and 1, as in `(labels + 1) // 2`.",
        "把标签转成 0 和 1，比如 `(labels + 1) // 2`。",
    ),
    "squeeze-column": Text(
        "Drop the axis of size 1 from {shape} with `.squeeze({axis})`.",
        "用 `.squeeze({axis})` 去掉 {shape} 里长度为 1 的那一维。",
    ),
    "squeeze-target": Text(
        "If the result should be {shape}, like what it is compared with, use `.squeeze({axis})` on the"
        " operand with the extra axis.",
        "如果结果应该和它要比较的对象一样是 {shape}，请对多一个维度的那一边用 `.squeeze({axis})`。",
    ),
    "unsqueeze-target": Text(
        "If it should be {shape}, use `.unsqueeze({axis})` on the other operand.",
        "如果结果应该是 {shape}，请对另一边用 `.unsqueeze({axis})`。",
    ),
    "reshape-either": Text(
        "Reshape one of {left} and {right} so that both have the same shape.",
        "把 {left} 和 {right} 中的一个 reshape 成另一个的形状。",
    ),
    "guard-log": Text(
        "Keep the input of the logarithm above 0, as in `x.maximum(1e-8)`. After a softmax, use"
        " `nn.log_softmax` for both.",
        "让对数的输入大于 0，比如 `x.maximum(1e-8)`。如果前面是 softmax，请直接用 `nn.log_softmax`。",
    ),
    "guard-root": Text(
        "Keep the input of the root or power above 0, as in `x.maximum(1e-8)`.",
        "让开方或乘方的输入大于 0，比如 `x.maximum(1e-8)`。",
    ),
    "guard-division": Text(
        "Keep the divisor away from 0, by adding `1e-8` to it.",
        "给除数加上 `1e-8`，避免它为 0。",
    ),
    "guard-exp": Text(
        "Subtract the largest value before `exp`, or use `nn.softmax` or `nn.log_softmax`, which both do "
        "that for you.",
        "在 `exp` 之前先减去最大值，或者改用会这样做的 `nn.softmax`、`nn.log_softmax`。",
    ),
    "guard-softmax": Text(
        "A row that is all minus infinity has no softmax. Leave one position unmasked in each row, or mask "
        "with `-1e9`.",
        "整行都是负无穷时 softmax 没有定义。请让每一行至少留一个位置不被 mask，或者用 `-1e9` 做 mask。",
    ),
    "guard-arc": Text(
        "Keep the input inside the range, as in `x.clamp(-1 + 1e-6, 1 - 1e-6)`.",
        "让输入落在定义域之内，比如 `x.clamp(-1 + 1e-6, 1 - 1e-6)`。",
    ),
    "guard-empty": Text(
        "Skip a batch that leaves nothing to average, because it is empty or all its labels are ignored.",
        "batch 为空或者标签全被忽略时没有东西可以求平均，请跳过这样的 batch。",
    ),
    "clean-data": Text(
        "Find these values with `np.isfinite` where the data is read, and fill or drop them. Dividing by a "
        "standard deviation of 0 also produces them.",
        "在读取数据的地方用 `np.isfinite` 找出这些值，填补或者丢掉它们。"
        "归一化时除以为 0 的标准差也会产生这样的值。",
    ),
    "lower-rate": Text(
        "Divide the learning rate by 10 or more, and scale the inputs and the targets to about 1.",
        "把学习率缩小到十分之一或更小，并把输入和目标值归一化到 1 左右。",
    ),
    "load-inner": Text(
        "The weights are the entry {inner} of the checkpoint. Load that entry.",
        "权重在这个文件的 {inner} 这一项里，请加载这一项。",
    ),
    "strip-prefix": Text(
        "Every key of the checkpoint starts with {extra}. Remove that prefix before loading.",
        "权重文件里的键都以 {extra} 开头，加载之前请去掉它。",
    ),
    "add-prefix": Text(
        "The model's keys start with {lacking}, and the checkpoint's do not. Add that prefix before loading.",
        "模型的键以 {lacking} 开头，权重文件里的键却没有，加载之前请加上它。",
    ),
    "nothing-given": Text(
        "The dictionary is empty, so a filter has dropped every key. Compare the checkpoint's keys with "
        "`model.state_dict().keys()`; a prefix such as `module.` is the usual reason.",
        "这个字典是空的，说明所有的键都被过滤掉了。请对比权重文件里的键和 `model.state_dict().keys()`，"
        "常见原因是多了 `module.` 这样的前缀。",
    ),
    "compare-keys": Text(
        "Print the checkpoint's keys beside `model.state_dict().keys()`, and rename them before filtering; "
        "a prefix such as `module.` is the usual reason.",
        "把权重文件里的键和 `model.state_dict().keys()` 打印出来对比，先改好键名再过滤；常见原因是多了 "
        "`module.` 这样的前缀。",
    ),
    "copy-weights": Text(
        "Keep a copy of each weight, with `.numpy()`, or save them to a file.",
        "用 `.numpy()` 给每个权重留一份副本，或者把它们保存到文件里。",
    ),
    "match-sizes": Text(
        "Build the model with the checkpoint's sizes: {key} is {wanted} in the model and {found} in the"
        " file.",
        "按权重文件里的尺寸构建模型：{key} 在模型里是 {wanted}，在文件里是 {found}。",
    ),
    "rename-keys": Text(
        "Rename the keys or the layers to agree: the checkpoint has {found}, and the model has {first}.",
        "让键名和层名一致：权重文件里是 {found}，模型里是 {first}。",
    ),
    "stay-in-graph": Text(
        "Pass the Var itself, and compute with Jittor's functions in place of NumPy's.",
        "直接传递 Var 本身，并用 Jittor 的函数代替 NumPy 的函数来计算。",
    ),
    "find-cut": Text(
        "Look between the model and the loss for what has no gradient: `detach()`, `jt.no_grad()`,"
        " `argmax`, `round` or a comparison.",
        "在模型和 loss 之间找找没有梯度的操作：`detach()`、`jt.no_grad()`、`argmax`、`round` 或者比较运算。",
    ),
    "use-module-list": Text(
        "Keep the layers in an `nn.ModuleList`, or give each an attribute of its own.",
        "把这些层放进 `nn.ModuleList`，或者让每一层都成为一个属性。",
    ),
    "optimizer-last": Text(
        "Make the optimizer after the last layer has been replaced.",
        "等所有的层都替换完之后再创建优化器。",
    ),
    "build-once": Text(
        "Build the layer in `__init__`, as an attribute, and only call it in `execute`.",
        "在 `__init__` 里把这一层构建成属性，`execute` 里只调用它。",
    ),
    "start-gradients": Text(
        "Call `start_grad()` on the weights that should learn, and give those to the optimizer.",
        "对需要训练的权重调用 `start_grad()`，并把它们交给优化器。",
    ),
    "call-step": Text(
        "Call `step()` on the optimizer after `backward`, or use `optimizer.step(loss)` for both.",
        "在 `backward` 之后调用优化器的 `step()`，或者直接用 `optimizer.step(loss)` 完成这两步。",
    ),
    "show-weight": Text(
        "Give it a name with no leading underscore, and keep several in an `nn.ParameterList`.",
        "给它起一个不以下划线开头的名字；有多个时放进 `nn.ParameterList`。",
    ),
    "stop-buffer": Text(
        "Call `.stop_grad()` on the buffer.",
        "对这个 buffer 调用 `.stop_grad()`。",
    ),
    "call-train": Text(
        "Call `train()` on the model at the start of each epoch's training.",
        "在每一轮训练开始时对模型调用 `train()`。",
    ),
    "call-eval": Text(
        "Call `eval()` on the model before evaluating, and `train()` before training goes on.",
        "评估之前对模型调用 `eval()`，继续训练之前再调用 `train()`。",
    ),
    "give-scores": Text(
        "Give the loss the raw scores. Apply {function} only where you need probabilities.",
        "把原始分数传给 loss，只在需要概率的地方再做 {function}。",
    ),
    "use-log-softmax": Text(
        "Use `log_softmax` in place of the softmax.",
        "把 softmax 换成 `log_softmax`。",
    ),
    "name-class-axis": Text(
        "Pass the axis that holds the classes, as in `dim=1`.",
        "指定类别所在的维度，比如 `dim=1`。",
    ),
    "use-sigmoid": Text(
        "For one output, use `jt.sigmoid`. For weights over steps, pass the axis of the steps.",
        "只有一个输出时请用 `jt.sigmoid`；如果要的是各时间步的权重，请指定时间步所在的维度。",
    ),
    "two-outputs": Text(
        "Give the last layer one output for each class, or keep one and use `nn.BCEWithLogitsLoss`.",
        "让最后一层每个类别各有一个输出，或者保留一个输出并改用 `nn.BCEWithLogitsLoss`。",
    ),
    "use-logits-loss": Text(
        "Use `nn.BCEWithLogitsLoss`, or apply `jt.sigmoid` first.",
        "改用 `nn.BCEWithLogitsLoss`，或者先做 `jt.sigmoid`。",
    ),
    "use-cross-entropy": Text(
        "Give raw scores to `nn.cross_entropy_loss`, or apply `nn.log_softmax` first.",
        "把原始分数传给 `nn.cross_entropy_loss`，或者先做 `nn.log_softmax`。",
    ),
    "scale-targets": Text(
        "Turn the targets into 0 and 1, as in `(target > 0).float32()`.",
        "把目标值转成 0 和 1，比如 `(target > 0).float32()`。",
    ),
    "batch-to-front": Text(
        "Bring the batch to the front with `.transpose(0, 1)`.",
        "用 `.transpose(0, 1)` 把 batch 维换到最前面。",
    ),
    "feed-time-first": Text(
        "If the input has the batch first, build the layer with `batch_first=True`. Either way time is axis"
        " 0 of the output, and `output[-1]` is the last step.",
        "如果输入的 batch 维在最前面，请用 `batch_first=True` 构建这一层。无论哪种情况，输出的第 0 "
        "维都是时间，最后一步是 `output[-1]`。",
    ),
    "take-first": Text(
        "Take the first of the two results.",
        "请取两个返回值中的第一个。",
    ),
    "cast-first": Text(
        "Call `.{dtype}()` on it first.",
        "先对它调用 `.{dtype}()`。",
    ),
    "scale-pixels": Text(
        "Scale the pixels first, as in `x.float32() / 255`.",
        "先把像素值缩放，比如 `x.float32() / 255`。",
    ),
}


def fields_of(saying: str) -> list[str]:
    return re.findall(r"\{(\w+)\}", SAYINGS[saying].en)
