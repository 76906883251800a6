"""Waits for `import jittor`, then loads the hook. Every Python that the command starts runs this file."""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_PACKAGE = "_jtriage_capture"


def _load_hook(jittor, folder, watch):
    from importlib import import_module, util

    spec = util.spec_from_file_location(_PACKAGE, os.path.join(os.path.dirname(_HERE), "__init__.py"))
    sys.modules[_PACKAGE] = util.module_from_spec(spec)
    import_module(_PACKAGE + ".hook").install(jittor, folder, watch)


class _Finder:
    def __init__(self, folder, watch):
        self._settings = folder, watch

    def find_spec(self, name, path=None, target=None):
        if name != "jittor":
            return None
        try:
            for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
                spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                if spec is not None:
                    return self._followed(spec)
        except Exception:
            pass
        return None

    def _followed(self, spec):
        """The import system marks the spec when the module has run. A loader of ours would be on the
        traceback of every import that fails."""
        plain, imported = type(spec), self._imported

        class Followed(plain):
            def __setattr__(self, name, value):
                plain.__setattr__(self, name, value)
                if name == "_initializing" and not value:
                    self.__class__ = plain
                    imported()

        spec.__class__ = Followed
        return spec

    def _imported(self):
        try:
            jittor = sys.modules["jittor"]
            sys.meta_path.remove(self)
            _load_hook(jittor, *self._settings)
        except Exception:
            pass


sys.path[:] = [entry for entry in sys.path if os.path.normcase(entry) != os.path.normcase(_HERE)]
if sys.version_info >= (3, 7) and os.environ.get("JTRIAGE_CAPTURE"):
    sys.meta_path.insert(0, _Finder(os.environ["JTRIAGE_CAPTURE"], os.environ.get("JTRIAGE_WATCH") == "1"))

# The user's own takes this one's place. Where there is none, `site` expects the ImportError.
_this = sys.modules.pop("sitecustomize")
import sitecustomize  # noqa: E402, F401
