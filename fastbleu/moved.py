"""Where the modules are now that pickles of formats 1 and 2 name. Later pickles name none."""

import importlib
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "fastbleu.analysis.lengths": "fastbleu.ranking.table",
    "fastbleu.analysis.plan": "fastbleu.ranking.plan",
    "fastbleu.analysis.pools": "fastbleu.analysis.mbr",
    "fastbleu.analysis.ranks": "fastbleu.ranking.ranks",
    "fastbleu.analysis.resampling": "fastbleu.ranking.resampling",
    "fastbleu.metrics.ngram_counts": "fastbleu.language_models.ngram_counts",
    "fastbleu.metrics.ngram_model": "fastbleu.language_models.ngram_model",
    "fastbleu.metrics.perplexity": "fastbleu.language_models.perplexity",
    "fastbleu.text.lasting": "fastbleu.matching.hash_tables",
    "fastbleu.text.matching": "fastbleu.metrics.needs",
    "fastbleu.text.padding": "fastbleu.inputs.padding",
    "fastbleu.text.references": "fastbleu.inputs.references",
    "fastbleu.text.vocabulary": "fastbleu.inputs.vocabulary",
}

# For an old module, its names that now have another.
_RENAMED = {"fastbleu.text.matching": {"Need": "MatchNeed"}}


class OldNames:
    """An importer. It stands last in `sys.meta_path`, so it sees only names that have no file."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        contents = vars(importlib.import_module(_MOVED[module.__name__]))
        renamed = {old: contents[new] for old, new in _RENAMED.get(module.__name__, {}).items()}
        vars(module).update(contents | renamed | vars(module))
