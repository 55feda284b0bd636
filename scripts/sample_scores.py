"""Print a score of each kind for the example, so that two installs or machines can be compared."""

import warnings
from pathlib import Path

import numpy as np

import fastbleu as fb
from fastbleu.metrics.catalogue import BY_NAME

warnings.simplefilter("ignore", fb.InputWarning)
hypotheses, references = (
    Path(__file__).with_name("example").joinpath(name).read_text("utf-8").splitlines()
    for name in ("hyp.txt", "ref.txt")
)
# Some kernels take another path for other scripts, and for more than 64 words.
hypotheses += ["Кот спит на крыше.", " ".join(hypotheses)]
references += ["Кот спал на крыше.", " ".join(references)]

for name, kind in BY_NAME.items():
    # METEOR's synonyms would need WordNet.
    own = {"synonyms": False} if name == "meteor" else {}
    (result,) = fb.score(hypotheses, references, [kind(**kind.command_names[name], **own)])
    print(name, f"{result.score:.9f}")

rng = np.random.default_rng(0)
logits, ids = rng.normal(size=(4, 70, 600)).astype(np.float32), rng.integers(1, 30, (4, 70))
model = fb.BackoffModel.estimate(references, 3, discount_fallback=True)
print("ids", f"{fb.bleu(fb.padded(ids, pad_id=0), fb.padded(ids[:, 9:], pad_id=0)).score:.9f}")
print("self-bleu", f"{fb.self_bleu(hypotheses).score:.9f}")
print("back-off", f"{model.perplexity(hypotheses).cross_entropy:.5f}")
print("logits", f"{fb.perplexity_from_logits(logits, ids).cross_entropy:.5f}")
