"""How the user of this machine gives commands, and what they may install. A plan is written for that."""

import os
import shutil
import sys
from pathlib import Path

_ADMINISTRATORS = {"sudo", "wheel", "admin"}


def surroundings() -> dict[str, str | bool]:
    """By the names of `planning.machine.Machine`."""
    facts: dict[str, str | bool] = {
        "shell": _shell(),
        "conda_found": bool(os.environ.get("CONDA_EXE") or shutil.which("conda")),
        "venv": "VIRTUAL_ENV" in os.environ,
        "wsl": "WSL_DISTRO_NAME" in os.environ,
        "apt": bool(shutil.which("apt-get")),
    }
    if sys.platform != "win32":
        import grp

        groups = {group.gr_name for group in grp.getgrall() if group.gr_gid in os.getgroups()}
        is_root = os.geteuid() == 0
        facts |= {"is_root": is_root, "root": is_root or bool(groups & _ADMINISTRATORS)}
    return facts


def _shell() -> str:
    if "JPY_PARENT_PID" in os.environ or "COLAB_RELEASE_TAG" in os.environ:
        return "notebook"
    if sys.platform == "win32":
        # Only cmd exports its prompt.
        return "cmd" if "PROMPT" in os.environ else "powershell"
    return "zsh" if Path(os.environ.get("SHELL", "")).name == "zsh" else "bash"
