"""Makes packages that are installed in editable mode import from the private checkout, not the working tree.

Python loads this at start-up, after the installed packages have added their paths.
"""

import importlib
import os
import sys


def moved(path: str) -> str:
    working_tree = os.path.join(os.environ["XP_HOOKS_WORKING_TREE"], "")
    checkout = os.environ["XP_HOOKS_CHECKOUT"]
    real = os.path.join(os.path.realpath(path), "")
    # An environment, or the checkout itself, may lie inside the working tree.
    inside = (os.path.join(os.path.realpath(folder), "") for folder in (sys.prefix, sys.base_prefix, checkout))
    stays = "-packages" + os.sep in real or any(real.startswith(f) and f.startswith(working_tree) for f in inside)
    if stays or not real.startswith(working_tree):
        return path
    return os.path.normpath(os.path.join(checkout, real[len(working_tree) :]))


def redirect() -> None:
    sys.path[:] = [moved(path) for path in sys.path]
    # setuptools lists a project's packages in a module of their own.
    for name, finder in list(sys.modules.items()):
        if name.startswith("__editable__"):
            packages, namespaces = getattr(finder, "MAPPING", {}), getattr(finder, "NAMESPACES", {})
            packages.update({package: moved(path) for package, path in packages.items()})
            namespaces.update({package: [moved(path) for path in paths] for package, paths in namespaces.items()})


def load_the_one_this_hides() -> None:
    own = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError:
        sys.modules[__name__] = own


sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
if "XP_HOOKS_CHECKOUT" in os.environ:
    redirect()
load_the_one_this_hides()
