"""Logs written for these tests, in the words that the programs use."""

from jtriage.model.language import Text
from jtriage.pipeline import observe
from jtriage.similar import find_similar
from jtriage.similar.corpus import PastReport


def traceback(error, home="/home/ann", script="train.py"):
    return (
        "Traceback (most recent call last):\n"
        f'  File "{home}/project/{script}", line 12, in <module>\n'
        "    main()\n"
        f"{error}\n"
    )


def bad_reshape(home="/home/ann", stamp="0301 10:00:00.000001", sizes="(48) == y_items(35)"):
    return (
        "Traceback (most recent call last):\n"
        f'  File "{home}/project/train.py", line 12, in <module>\n'
        "    y = x.reshape(5, 7)\n"
        f'  File "{home}/env/lib/python3.9/site-packages/jittor/__init__.py", line 644, in reshape\n'
        "    return origin_reshape(x, shape)\n"
        "RuntimeError: Wrong inputs arguments, Please refer to examples(help(jt.ops.reshape)).\n\n"
        f"Failed reason:[f {stamp} 64 reshape_op.cc:50] Check failed x_items{sizes} "
        "reshape shape is invalid for input of size\n"
    )


NOVEL = traceback("RuntimeError: quaternion lattice overflowed while packing voxel bricks")


def own_report(report_id="mine-1", log=NOVEL, title="Voxel packing fails", **fields):
    return PastReport(id=report_id, summary=Text(title, title), log=log, **fields)


def similar(log, lang="en", **options):
    neighbours, remarks = find_similar(observe(log).runs, lang=lang, **options)
    assert not remarks
    return neighbours
