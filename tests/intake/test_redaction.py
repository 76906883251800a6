import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from jtriage import analyze
from jtriage.evaluation.cases import read_sets
from jtriage.intake.redaction import masked_report, redact
from jtriage.model.report import Edit, Remedy
from jtriage.pipeline import observe
from tests.kb.samples import failure
from tests.samples import LOGS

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
    *((f"{disk}/zhangwei/.cache/jittor {disk}/zhangwei/a.py", f"{disk}/user/.cache/jittor {disk}/user/a.py") for disk in ("/data", "/mnt/sda", "/userhome", "/raid", "/gpfs/x/y")),
    (r"D:\code\zhangwei\.cache\jittor E:\zhangwei\a.py", r"D:\code\user\.cache\jittor E:\user\a.py"),
    ("(zhangwei_env) /home/zhangwei/a ZhangWei.log 我是zhangwei", "(user_env) /home/user/a user.log 我是user"),
    ("/home/lzy/a /ssd/lzy/b lzy = 1", "/home/user/a /ssd/user/b lzy = 1"),
    ("C:/Users/李明/a D:/李明的代码", "C:/Users/用户/a D:/用户的代码"),
    *((f"/home/{word}/a {word} /x/{word}/b", f"/home/user/a {word} /x/{word}/b") for word in ("test", "max", "memory", "ubuntu")),
    ("/home/students/zhangsan/a /x/zhangsan", "/home/students/user/a /x/user"),
    ("/home/vision_lab/2021/zhangsan/a", "/home/vision_lab/2021/user/a"),
    ("/home/cvml/zhangsan/.cache/x /home/cvml/zhangsan/a.py", "/home/user/user2/.cache/x /home/user/user2/a.py"),
    ("/home/ann/a /home/bo/b /home/ann/c /home/user2/d", "/home/user/a /home/user3/b /home/user/c /home/user2/d"),
    *((form.format("0a1b2c3d4e"), form.format("REDACTED")) for form in (
        'os.environ["WANDB_API_KEY"] = "{}"', 'wandb.login(key="{}")', "--api_key {} --lr 1", "wandb_key='{}'", 'api_key      = "{}"',
        '{{"accessToken": "{}"}}', "os.environ.setdefault('HF_TOKEN', '{}')", "export DB_PASS={}", "API key: {}", "密钥：{}", "我的密码是{}，", "sshpass -p {} ls",
        "connect(passwd={})", "--hf-token={}", 'api_key: str = "{}"',
    )),
    ("wandb login " + "0a" * 20, "wandb login REDACTED"),
    ("OPENAI_KEY=" + "0a" * 20, "OPENAI_KEY=REDACTED"),
    *((f"password: {word}", "password: REDACTED") for word in ("Zs&2021abc", "Password123", "a(b)1!")),
    ('password = "two words" 密码：wodemima', 'password = "REDACTED" 密码：REDACTED'),
    ("http_proxy=name:pass@192.0.2.7:7890", "http_proxy=REDACTED@192.0.2.1:7890"),
    ("socks5://name:p@ss/1@proxy.example.org:1", "socks5://REDACTED@proxy.example.org:1"),
    ("curl -u name:pass x", "curl -u REDACTED x"),
    *((f"zhangsan@4090-server{rest}", f"user@host{rest}") for rest in (":~$ ls", ": ~/work", " MINGW64 /d/x", " ~/w (main)> ls", "'s password:")),
    ("ssh -p 22 zhangsan@10.1.2.3", "ssh -p 22 user@192.0.2.1"),
    ("Zhangs-Mac:work zhang$ ls", "host:work user$ ls"),
    ("USER=zhangsan", "USER=user"),
    ("wandb: Currently logged in as: zhangsan (thu-cg). https://wandb.ai/thu-cg/p", "wandb: Currently logged in as: user (user2). https://wandb.ai/user2/p"),
    ("wandb: Currently logged in as: zhang.san. Use", "wandb: Currently logged in as: user. Use"),
    ("*** JOB 12 ON cn-017 CANCELLED\nsrun: error: cn-018: task 0: Killed\ncn-017 is down", "*** JOB 12 ON host CANCELLED\nsrun: error: host2: task 0: Killed\nhost is down"),
    ("ssh-remote%2B192.0.2.7/x ssh-remote+lab-box/y", "ssh-remote%2B192.0.2.1/x ssh-remote+host/y"),
    ("%2Fhome%2Fzhangsan%2Fa ann.li%40example.org", "%2Fhome%2Fuser%2Fa user%40example.com"),
    ("账号：chenjie 密码 abc12345 the password is Hunter2!", "账号：user 密码 REDACTED the password is REDACTED"),
    ("/home/grp_cv/chenjie/a.py", "/home/grp_cv/user/a.py"),
]  # fmt: skip
KEPT = [
    "max_token=409600 forward_pass: 0.123s [Epoch:1000] /root/autodl-tmp/miniconda3/x",
    "y = x@w [0]# first",
    "Enter the password again",
    "x = x@self.weight + q@k.T + a@b.to(c) + h@layer.fc; y = x @weight",
    "y = a@b * 2  # twice",
    "@register_model",
    "@timed\ndef step():",
    "nvidia-cufft-cu11        10.9.0.58",
    "/home/data/a /home/jittor/b /root/c data jittor root",
    "password = args.password; api_key = os.getenv('KEY'); key: layer1.0.conv1.weight PWD=/srv/x",
    "cls_token = self.token1; names = ['token', 'layer10']; 密码是错的吗",
    "http://127.0.0.1:80/a@b",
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


def test_two_peoples_logs_stay_two_runs():
    log = 'Traceback (most recent call last):\n  File "/home/{}/a.py", line 1, in f\nValueError: bent\n'
    both = log.format("zhangsan") + "\nI get this too.\n\n" + log.format("lisi")
    assert len(analyze(redact(both)).runs) == len(analyze(both).runs) == 2


def test_masking_keeps_the_fingerprints_of_real_logs():
    def fingerprints(text):
        return [failure.fingerprint for run in observe(text).runs for failure in run.failures]

    for case in read_sets([LOGS]):
        assert fingerprints(redact(case.text)) == fingerprints(case.text), case.id


def test_an_edit_is_masked_with_the_names_of_its_log():
    report = analyze("cache_path: /raid/zhangwei/.cache/jittor\n" + failure("bent"))
    edit = Edit("/raid/zhangwei/a.py", 1, "load", "read", 'load("/x/zhangwei", token="abc123def")')
    finding = replace(report.findings[0], remedies=(Remedy("", None, "fix", "untested", edits=(edit,)),))
    [masked] = masked_report(replace(report, findings=(finding,))).findings[0].remedies[0].edits
    assert masked == Edit("/raid/user2/a.py", 1, "load", "read", 'load("/x/user2", token="REDACTED")')


FRAGMENTS = st.sampled_from([text for text, _ in MASKED] + KEPT + list("\n\r /\\@.:()'"))


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(FRAGMENTS | st.text(max_size=3), max_size=8).map("".join))
def test_masking_twice_changes_nothing_and_keeps_the_lines(text):
    masked = redact(text)
    assert redact(masked) == masked
    assert masked.count("\n") == text.count("\n")
