"""The adapters under the names of the packages that they stand in for."""

import importlib
import pkgutil
import sys
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

# Each package's name for `import`, and for pip.
_PACKAGES = {"sacrebleu": "sacrebleu", "rouge_score": "rouge-score", "jiwer": "jiwer"}


def install() -> None:
    """Make `import sacrebleu`, `rouge_score` and `jiwer` give the adapters, in this process.

    Call it before importing the library that uses them: a module that has imported the real
    package keeps it. What an adapter lacks comes from the real package, if that is installed.
    """
    for package in _PACKAGES:
        adapter = importlib.import_module(f"{__package__}.{package}")
        for found in pkgutil.walk_packages(adapter.__path__, f"{adapter.__name__}."):
            importlib.import_module(found.name)
        for name, module in list(sys.modules.items()):
            if f"{name}.".startswith(f"{adapter.__name__}."):
                sys.modules[name.removeprefix(f"{__package__}.")] = module
    if _RealModules not in sys.meta_path:
        sys.meta_path.insert(0, _RealModules)


class _RealModules:
    """An importer of the submodules that the adapters lack, from the real package's folder."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, *within = name.split(".")
        if package not in _PACKAGES or not within:
            return None
        specs = (finder.find_spec(package, None) for finder in sys.meta_path)
        if (real := next(filter(None, specs), None)) is None:
            raise ModuleNotFoundError(
                f"fastbleu's adapter has no {name}, and the real {package} is not installed to "
                f"supply it: run pip install {_PACKAGES[package]}",
                name=name,
            )
        if name == "sacrebleu.dataset" and "sacrebleu.utils" not in sys.modules:
            return ModuleSpec(name, _AfterUtils())
        folders = real.submodule_search_locations or ()
        return PathFinder.find_spec(name, [str(Path(top, *within[:-1])) for top in folders])


class _AfterUtils(Loader):
    """sacrebleu's `dataset` and `utils` import each other, which works only from `utils`."""

    def exec_module(self, module: ModuleType) -> None:
        del sys.modules[module.__name__]
        importlib.import_module("sacrebleu.utils")  # puts the real `dataset` in this one's place
