"""One pair of strings at a time, as a loop over a model's outputs scores them."""

import numpy as np
import sacrebleu
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

import fastbleu as fb
from benchmarks import workload
from fastbleu.compat import sacrebleu as our_sacrebleu


def race_loops(race, title, ours, theirs):
    sides = workload.pairs(workload.scaled(5_000))

    def our_loop():
        return list(map(ours, *sides))

    def their_loop():
        # sacrebleu would otherwise remember the tokens from the round before.
        for tokenizer in (Tokenizer13a, TokenizerRegexp):
            tokenizer.__call__.cache_clear()
        return list(map(theirs, *sides))

    def agrees(scores):
        return np.allclose(scores, our_loop(), rtol=1e-12, atol=0)

    peer = race.peer("sacrebleu", their_loop, agrees, target=5)
    race(title, our_loop, reads=list(sides), peers=[peer])


def scoring_with(function):
    return lambda hypothesis, reference: function(hypothesis, [reference]).score


def test_sentence_score(race):
    theirs = scoring_with(sacrebleu.sentence_bleu)
    race_loops(race, "BLEU, 5,000 pairs one at a time", fb.BLEU().sentence_score, theirs)


def test_sentence_score_of_the_adapter(race):
    ours, theirs = (
        scoring_with(package.BLEU(effective_order=True).sentence_score)
        for package in (our_sacrebleu, sacrebleu)
    )
    race_loops(race, "compat.sacrebleu.BLEU.sentence_score in a loop", ours, theirs)
