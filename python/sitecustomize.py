"""`lanewise profile` puts this folder on PYTHONPATH, so Python runs this before a script."""

import importlib.machinery
import importlib.util
import os
import sys


def run_hidden_sitecustomize() -> None:
    """Runs the module of this name that this one hides, if there is one."""
    own = os.path.dirname(__file__)
    rest = [folder for folder in sys.path if os.path.realpath(folder) != os.path.realpath(own)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", rest)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


run_hidden_sitecustomize()
# A profiled program may start any Python, and an old one cannot import the package.
if "LANEWISE_SOCKET" in os.environ and sys.version_info >= (3, 10):
    from lanewise._script import watch_imports

    watch_imports()
