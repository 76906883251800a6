import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jtriage.intake.redaction import redact

MASKED = [
    ('File "/home/zhang3/a.py"', 'File "/home/user/a.py"'),
    ("/Users/zhang/x /data/home/zhang/y /home2/zhang", "/Users/user/x /data/home/user/y /home2/user"),
    ("/public/zhang/.cache/jittor", "/public/user/.cache/jittor"),
    ("/home/zhang/a.py /data1/zhang/b /data1/coco/c", "/home/user/a.py /data1/user/b /data1/coco/c"),
    ("cd /home/zhang and run it", "cd /home/user and run it"),
    (r"C:\Users\Li Ming\.cache", r"C:\Users\user name\.cache"),
    (r"C:\Users\Li Ming>python a.py", r"C:\Users\user name>python a.py"),
    (r"c:\users\李明\.cache", r"c:\users\用户\.cache"),
    (r"'C', '\\Users\\zhang\\.cache'", r"'C', '\\Users\\user\\.cache'"),
    (r"C:\Users\ZhangS.cache\jittor", r"C:\Users\user.cache\jittor"),
    ("/home/run (1)/venv", "/home/user name(x)/venv"),
    ("(jt) zhang@gpu-3:~/work$ python", "(jt) user@host:~/work$ python"),
    ("[root@node7 work]# ls", "[root@host work]# ls"),
    ("zhang@Zhangs-MacBook-Pro work % ls", "user@host work % ls"),
    ("[node1:46731] Signal: Aborted", "[host:46731] Signal: Aborted"),
    ("Linux gpu3 5.4.0-42-generic", "Linux host 5.4.0-42-generic"),
    ("on DESKTOP-AB12CD3", "on host"),
    ("on LAPTOP-AB12CD3", "on host"),
    ("gpu3:71:71 [0] NCCL INFO", "host:71:71 [0] NCCL INFO"),
    ("rank 0 on node gpu3", "rank 0 on node host"),
    *((f"{label}: gpu3", f"{label}: host") for label in ("Hostname", "host name", "HOSTNAME", "Local host")),
    *((f"at gpu3.{zone}", "at host") for zone in ("internal", "lan", "corp", "localdomain")),
    *((f"{label}=abc123def", f"{label}=REDACTED") for label in ("ApiKey", "ACCESS_KEY_ID", "secret-key", "private_key", "auth-key", "token", "密码", "Signature")),
    ("Bearer abc123def456", "Bearer REDACTED"),
    ("Authorization: Basic abc123def456", "Authorization: Basic REDACTED"),
    ("from 192.168.1.20 and 10.0.0.7, http://8.8.4.4:80", "from 192.0.2.1 and 192.0.2.1, http://192.0.2.1:80"),
    ("via 2402:f000:1:404::1", "via 2001:db8::1"),
    ("邮箱是zhang.san@mails.example.edu.cn谢谢", "邮箱是user@example.com谢谢"),
    ("https://zhang:hunter2@example.org/x", "https://REDACTED@example.org/x"),
    ("hf_" + "a1" * 17, "REDACTED"),
    ("WANDB_API_KEY=0123abcd4567 password: hunter", "WANDB_API_KEY=REDACTED password: REDACTED"),
    ("Authorization: Bearer abc123def456", "Authorization: Bearer REDACTED"),
    ("-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----", "-----BEGIN PRIVATE KEY-----\nREDACTED\n-----END PRIVATE KEY-----"),
    ("thanks @zhang-san, and @李明 too", "thanks @user, and @user too"),
]  # fmt: skip
KEPT = [
    "Jittor(1.3.8.5) jittor==1.3.11.0 numpy 1.26.4.1 Linux-5.10.16.3 cudnn 8.9.7.29 TensorRT 10.0.1.6",
    "/root/.cache/jittor /usr/local/miniconda3/lib C:\\Users\\Public\\x http://127.0.0.1:8099",
    '-EXPORT:"?jit_run@FusedOp@jittor@@QEAAXXZ" memcpy@GLIBC_2.14 git@github.com:Jittor/jittor.git',
    "@out(i) = @in0(i); @property y = x @ w + a@b @rpath/libomp.dylib @in0_shape0",
    "login(token=token) expected a token: found eos_token=</s>",
    "[i 0301 08:15:02.000001 20 log.cc:608] Op(4:0:1:1:i0:o1:s0) jittor::ArrayOp::add [main.py:1234] x",
]


@pytest.mark.parametrize(("text", "masked"), MASKED)
def test_personal_details_are_masked(text, masked):
    assert redact(text) == masked
    assert redact(masked) == masked


@pytest.mark.parametrize("text", KEPT)
def test_what_only_looks_personal_stays(text):
    assert redact(text) == text


FRAGMENTS = st.sampled_from([text for text, _ in MASKED] + KEPT + list("\n\r /\\@.:()'"))


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(FRAGMENTS | st.text(max_size=3), max_size=8).map("".join))
def test_masking_twice_changes_nothing_and_keeps_the_lines(text):
    masked = redact(text)
    assert redact(masked) == masked
    assert masked.count("\n") == text.count("\n")
