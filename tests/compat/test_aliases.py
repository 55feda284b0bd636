"""`install()`, under clients that import the peers. Each gets its own process."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.support import generated

REFS = generated.sentences(20)
DATA = f"refs, hyps = {REFS!a}, {generated.edited(REFS)!a}\n"
INSTALL = "from fastbleu.compat import install\ninstall()\n"

# As on a machine that has none of the real packages.
WITHOUT_PEERS = """
import importlib.machinery as machinery
PEERS = "sacrebleu", "rouge_score", "jiwer"
find = machinery.PathFinder.find_spec
machinery.PathFinder.find_spec = staticmethod(
    lambda name, *rest: None if name in PEERS else find(name, *rest)
)
"""


def run(script):
    arguments = ["-c", script] if isinstance(script, str) else [script]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "before",
    [WITHOUT_PEERS, INSTALL, "import sacrebleu.significance, sacrebleu.tokenizers.tokenizer_zh\n"],
    ids=["alone", "twice", "late"],
)
def test_submodules_are_the_same_objects_under_both_names(before):
    script = """
import importlib, pickle
for name in (
    "sacrebleu sacrebleu.metrics sacrebleu.metrics.bleu sacrebleu.metrics.helpers "
    "sacrebleu.significance sacrebleu.tokenizers sacrebleu.tokenizers.tokenizer_zh "
    "rouge_score rouge_score.rouge_scorer rouge_score.scoring rouge_score.tokenizers"
).split():
    assert importlib.import_module(name) is importlib.import_module(f"fastbleu.compat.{name}"), name
import sacrebleu
from sacrebleu.metrics.bleu import BLEUScore
print(isinstance(pickle.loads(pickle.dumps(sacrebleu.sentence_bleu("a", ["a"]))), BLEUScore))
"""
    assert run(before + INSTALL + script) == "True\n"


@pytest.mark.parametrize(
    "first",
    [
        "from sacrebleu import DATASETS",
        "import sacrebleu.dataset.wmt_xml",
        "import sacrebleu.utils",
    ],
)
def test_test_sets_come_from_the_real_package_and_scores_do_not(first):
    script = """
import sacrebleu
from sacrebleu import get_langpairs_for_testset, utils
from sacrebleu.dataset import DATASETS
from sacrebleu.metrics.lib_ter import translation_edit_rate
assert sacrebleu.DATASETS is DATASETS is utils.DATASETS is sacrebleu.dataset.DATASETS
assert utils.smart_open is sacrebleu.smart_open
print("en-de" in get_langpairs_for_testset("wmt14"), sacrebleu.BLEU.__module__.split(".")[0])
"""
    assert run(INSTALL + first + script) == "True fastbleu\n"


def test_a_spawned_worker_returns_the_real_packages_objects(tmp_path):
    """The worker runs the script without its last block, so it has the real packages."""
    (script := tmp_path / "main.py").write_text(
        DATA
        + """
import multiprocessing

def work():
    import sacrebleu
    from rouge_score.rouge_scorer import RougeScorer
    from sacrebleu.significance import Result
    metrics = [
        sacrebleu.BLEU(lowercase=True, tokenize="intl"), sacrebleu.BLEU(tokenize="char"),
        sacrebleu.CHRF(word_order=2), sacrebleu.TER(normalized=True, case_sensitive=True),
    ]
    each = [(one, one.corpus_score(hyps, [refs]), one.get_signature()) for one in metrics]
    texts = [(str(score), signature.format(short=True)) for _, score, signature in each]
    rouge = RougeScorer(["rouge1"], use_stemmer=True)
    return sacrebleu.__name__, each, texts, rouge, rouge.score("cats", "cat"), Result(1.5, 0.5)

if __name__ == "__main__":
    from fastbleu.compat import install
    install()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        package, each, texts, rouge, stemmed, result = pool.apply_async(work).get(timeout=60)
    assert package == "sacrebleu"
    for (metric, score, signature), (as_text, signed) in zip(each, texts, strict=True):
        assert type(score).__module__.startswith("fastbleu.")
        assert str(score) == str(metric.corpus_score(hyps, [refs])) == as_text
        assert signature.format(short=True) == signed
        assert metric.get_signature().info.get("tok") == signature.info.get("tok")
    print(rouge.score("cats", "cat") == stemmed, stemmed["rouge1"].fmeasure, result.p_value)
"""
    )
    assert run(script) == "True 1.0 0.5\n"


def test_without_the_real_package_the_error_says_what_to_install():
    script = """
for line in "from sacrebleu import DATASETS", "import sacrebleu.utils", "import rouge_score.io":
    try:
        exec(line)
    except ImportError as error:
        print(str(error).rpartition(": ")[2])
"""
    printed = run(WITHOUT_PEERS + INSTALL + script).splitlines()
    assert printed == [f"run pip install {name}" for name in ("sacrebleu",) * 2 + ("rouge-score",)]


def assert_same_under_both(script):
    script = (
        f"{DATA}{script}\nimport json, sacrebleu\nprint(json.dumps([sacrebleu.__name__, found]))"
    )
    (adapter, mine), (package, theirs) = (
        json.loads(run(first + script)) for first in (INSTALL, "")
    )
    assert (adapter, package) == ("fastbleu.compat.sacrebleu", "sacrebleu")
    assert mine == pytest.approx(theirs, abs=1e-9)


@pytest.mark.skipif(not find_spec("lm_eval"), reason="needs lm-eval, from the peers extra")
def test_the_metrics_of_lm_evaluation_harness():
    assert_same_under_both("""
from lm_eval.api import metrics
items = list(zip(refs, hyps))
found = [metrics.bleu(items), metrics.chrf(items), metrics.ter(items)]
""")


def test_the_calls_that_evaluate_makes():
    assert_same_under_both("""
import sacrebleu as scb
from packaging.version import Version
from sacrebleu import CHRF, TER
assert Version(scb.__version__) >= Version("1.4.12")
streams = [refs, refs[::-1]]
bleu = scb.corpus_bleu(
    hyps, streams, smooth_method="exp", smooth_value=None, force=False, lowercase=False,
    use_effective_order=False, tokenize="intl",
)
chrf = CHRF(6, 2, 2, False, False, False).corpus_score(hyps, streams)
options = dict(normalized=True, no_punct=True, asian_support=False, case_sensitive=True)
ter = TER(**options).corpus_score(hyps, streams)
found = [
    bleu.score, *bleu.counts, *bleu.totals, *bleu.precisions, bleu.bp, bleu.sys_len, bleu.ref_len,
    chrf.score, chrf.char_order, chrf.word_order, chrf.beta, ter.score, ter.num_edits,
    ter.ref_length,
]
""")


def test_the_calls_that_evaluate_makes_of_jiwer():
    assert_same_under_both("""
import jiwer
import jiwer.transforms as tr
assert not hasattr(jiwer, "compute_measures") and tr.Compose is jiwer.Compose
assert jiwer.wer.__module__.startswith("fastbleu") == ("fastbleu" in __import__("sys").modules)
found = [jiwer.process_words(refs, hyps).wer, jiwer.process_characters(refs, hyps).cer]
for process in jiwer.process_words, jiwer.process_characters:
    for one in map(process, refs, hyps):
        found += [one.hits, one.substitutions, one.deletions, one.insertions]
""")
