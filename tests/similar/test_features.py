from jtriage.pipeline import observe
from jtriage.similar.features import failure_terms, prose_terms
from tests.similar.logs import bad_reshape, traceback


def terms(log):
    return failure_terms(observe(log).runs)


def test_a_failure_is_known_by_its_message_source_file_and_frames():
    assert {"w:invalid", "b:reshape+shape", "s:reshape_op.cc", "f:reshape"} <= terms(bad_reshape())


def test_paths_dates_and_sizes_make_no_difference():
    other = bad_reshape("C:/Users/bob/work", "1224 23:59:01.123456", "(1024) == y_items(9)")
    assert terms(other) == terms(bad_reshape())


def test_the_users_own_files_make_no_difference():
    def missing(path):
        return f"FileNotFoundError: [Errno 2] No such file or directory: '{path}'"

    first = traceback(missing("/data/cats/best.pkl"))
    second = traceback(missing(r"D:\dogs\last.pkl"), "/home/bob", "evaluate.py")
    assert terms(first) == terms(second) != frozenset()


def test_the_users_own_code_makes_no_difference():
    failed = traceback("AssertionError")
    assert terms(failed.replace("main()", "assert len(cats) == n_dogs")) == terms(failed)


def test_chinese_is_cut_into_pairs_and_keeps_its_latin_words():
    assert prose_terms("请问g++太新了吗") == {"e:g++", "z:太新", "u:太", "u:新"}


def test_english_is_cut_into_stems():
    assert prose_terms("Why is my use_cuda ignored?") == {"e:use", "e:cuda", "e:ignor"}
