"""Stand-ins for Jittor and NumPy: the files that are looked at, and a tripwire against importing them."""

TRIPWIRE = "raise SystemExit('this package must not be imported')\n"


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def fake_packages(folder, jittor="1.3.11.0", numpy="1.26.4"):
    for name in ("jittor_utils", "numpy", "tqdm", "PIL", "win32file"):
        write(folder / name / "__init__.py", TRIPWIRE)
    write(folder / "numpy/version.py", f'version = "{numpy}"\n')
    write(folder / "jittor/__init__.py", f"__version__ = '{jittor}'\n{TRIPWIRE}")
    for name in ("compiler.py", "src/common.h", "src/utils/cache_compile.cc"):
        write(folder / "jittor" / name)
    write(
        folder / "jittor/src/flags.cc",
        'DEFINE_FLAG(int, lazy_execution, 1, "");\nDEFINE_FLAG(string, log_file, "", "");\n',
    )
    return folder
