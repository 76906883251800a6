"""The grammar of a Jittor log: its record prefix, its labels, and how a line of output begins.

Patterns are kept as text and compiled on first use, because most logs need few of them.
"""

import re

from jtriage.model.text import compiled

TRACEBACK_HEADER = "Traceback (most recent call last)"
CHAIN_SENTENCES = ("During handling of the above exception", "The above exception was the direct cause")
#: The three blocks that Jittor wraps round the reason for an error, and the labels that introduce the reason.
BINDING_LABELS = ("Wrong inputs arguments", "Types of your inputs are", "The function declarations are")
COMPILE_LABELS = ("Error happend during", "[Error] source file", "Compile fused operator", "Compile operator")
EXECUTE_LABELS = ("Execute fused operator", "[JIT Source]", "[OP TYPE]", "[Input]", "[Output]")
REASON_LABELS = ("Failed reason:", "[Reason]:", "Reason:", "WorkerError:", "what():")
FAILED_CHECK = "Check failed"
FAILED_COMMAND = "Run cmd failed"

LEVEL = "[iwef]"
#: How a record begins: `[f 0117 03:55:26.195831 60:C0 file.cc:128] message`.
RECORD = rf"\[{LEVEL} \d{{4}} \d\d:\d\d:\d\d"
#: The whole prefix, with the level, the file and the line as groups. The time may have been masked.
PREFIX = (
    rf"\[({LEVEL}) \d{{4}} [\w:.]{{8,16}} \w{{1,8}}(?::\w{{1,12}})? (?:v\d{{1,4}} )?"
    r"(\S{1,300}?):(\d{1,7})\]"
)
TRACEBACK = re.escape(TRACEBACK_HEADER)
FRAME = r'File "[^"\n]{1,600}+", line \d++'
EXCEPTION = (
    r"(?:[a-z_][\w.]{0,80}\.)?"
    r"(?:[A-Z]\w{0,60}(?:Error|Exception|Interrupt|Exit|Traceback|Disconnected)|Exception|StopIteration)"
)
CHAINING = "|".join(CHAIN_SENTENCES)
BLOCK_LABEL = (
    rf"{'|'.join(BINDING_LABELS[1:])}|Failed reason:"
    r"|\[(?:JIT Source|OP TYPE|Input|Output|Async Backtrace|Reason)\]:|\[Error\] source file"
    r"|Execute fused operator\(|Compile (?:fused )?operator\(|Async error was detected"
    r"|return -?\d++\. This might|Or you can let jittor"
)
CRASH = (
    r"Caught segfault|Segfault, exit|Get signal \d|Segmentation fault|terminate called|\[bt\] "
    r"|Aborted\b|Bus error|Illegal instruction|(?:free|malloc|munmap_chunk)\(\): |double free or"
    r"|已放弃|段错误|已杀死"
)
SEVERITY = r"(?:fatal error|catastrophic error|error|warning|note|remark|错误|警告|附注)"
#: What follows the file's name in a compiler's message.
DIAGNOSIS = rf"(?::\d++(?::\d++)?|\(\d++(?:,\d++)?\))? ?[:：] ?{SEVERITY}(?: ?[:：]| #?[A-Z]{{0,3}}\d)"
TOOL_MESSAGE = (
    r"(?:nvcc|ptxas|nvlink) (?:fatal|error|warning)|(?:cl|LINK) ?: |collect2: |(?:/usr/bin/)?ld: "
    r"|(?:g\+\+|gcc|cc1plus|clang\+{0,2}): |(?:/bin/)?(?:ba)?sh: |In file included from "
    r"|compilation terminated|\d++ (?:errors?|warnings?) (?:detected|generated)"
)
TEST_RESULT = r"(?:ERROR|FAIL): |FAILED \(|Ran \d++ tests? in|Mismatched elements|Not equal to tol"
PROGRESS = r"Compiling [\w.]{1,120} ?\(\d++/\d++\)|\d%\||\[\d\d:\d\d[<,:]|\d(?:it|B)/s"

#: The start of a line that only a program prints.
OUTPUT = (
    rf"{RECORD}|{TRACEBACK}|{FRAME}|{EXCEPTION}(?::|$)|{CHAINING}|{BLOCK_LABEL}|Reason: |{CRASH}"
    rf"|{TOOL_MESSAGE}|{TEST_RESULT}|what\(\):|CUDA error at|Compiling \w++\(|#\d++ ++(?:0x|<|\w++::)"
)
#: A fatal record is the text of an exception: after one of these it belongs to the same line.
NESTING = ("eason:", "eason]:", "Error:", "Exception:", "what():", "msg:")


def is_output(text: str) -> bool:
    return bool(compiled(OUTPUT).match(text.lstrip())) or is_diagnostic(text)


def is_diagnostic(text: str) -> bool:
    """A compiler's or a linker's message about a file."""
    if "rror" not in text and "arning" not in text and "note" not in text and text.isascii():
        return False
    return bool(compiled(rf"\.\w{{1,4}}{DIAGNOSIS}|[\d)]: {SEVERITY}:").search(text, 0, 1000))
