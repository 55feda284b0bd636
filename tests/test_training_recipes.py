"""The recipes of docs/training.md, under real trainers and samplers, with small models."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

import fastbleu as fb
from tests.support.generated import edited, sentences

torch = pytest.importorskip("torch")

# An untrained model's text is rightly found odd.
pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")

ROOT = Path(__file__).parent.parent
WORDS = ["cat", "cats", "sat", "runs", "running", "the"]
SPECIAL = {"t5": ["<pad>", "</s>", "<unk>"], "bart": ["<s>", "<pad>", "</s>", "<unk>"]}


def recipes(last):
    """What the page defines, up to the block that mentions `last`."""
    page = (ROOT / "docs/training.md").read_text(encoding="utf-8")
    defined = {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, defined)
        if last in defined:
            return defined
    raise AssertionError(f"the page does not define {last}")


@pytest.fixture
def one_thread():
    """On a busy machine, torch's threads spend far longer waiting than these models take."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(params=SPECIAL)
def seq2seq(request, tmp_path, one_thread):
    """A tokenizer, references, and a function that runs a trainer over them."""
    transformers, tokenizers, _ = map(
        pytest.importorskip, ["transformers", "tokenizers", "accelerate"]
    )
    is_bart = request.param == "bart"
    ids = {word: number for number, word in enumerate(SPECIAL[request.param] + WORDS)}
    splitter = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, "<unk>"))
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    names = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=splitter, **names, **({"bos_token": "<s>"} if is_bart else {})
    )

    torch.manual_seed(0)
    if is_bart:
        layers = {"layers": 1, "attention_heads": 1, "ffn_dim": 8}
        sizes = {
            f"{side}_{name}": size
            for side in ("encoder", "decoder")
            for name, size in layers.items()
        }
        config = transformers.BartConfig(vocab_size=len(ids), d_model=8, **sizes)
    else:
        sizes = {"d_kv": 8, "d_ff": 8, "num_layers": 1, "num_heads": 1, "decoder_start_token_id": 0}
        config = transformers.T5Config(vocab_size=len(ids), d_model=8, **sizes)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    model.generation_config.update(
        do_sample=True,
        temperature=5.0,
        max_length=14,
        forced_bos_token_id=ids.get("<s>"),
        suppress_tokens=[ids["<pad>"], ids["<unk>"]],
        bad_words_ids=[[ids[word], ids["<s>"]] for word in WORDS] if is_bart else None,
    )

    rng = np.random.default_rng(0)
    references = [" ".join(rng.choice(WORDS, rng.integers(3, 12))) for _ in range(11)]
    encoded = tokenizer([f"{'<s> ' * is_bart}{text} </s>" for text in references])["input_ids"]
    rows = [{"input_ids": row, "labels": row} for row in encoded]

    def predict(compute_metrics=None, **options):
        arguments = transformers.Seq2SeqTrainingArguments(
            tmp_path,
            per_device_eval_batch_size=4,
            predict_with_generate=True,
            use_cpu=True,
            disable_tqdm=True,
            **options,
        )
        collator = transformers.DataCollatorForSeq2Seq(tokenizer, model)
        trainer = transformers.Seq2SeqTrainer(
            model, arguments, collator, processing_class=tokenizer, compute_metrics=compute_metrics
        )
        torch.manual_seed(1)
        return trainer.predict(rows)

    return tokenizer, references, predict


def published_scores(hypotheses, references, stem):
    types = ["rouge1", "rouge2", "rougeL"]
    each = list(map(RougeScorer(types, use_stemmer=stem).score, references, hypotheses))
    scores = {name: 100 * np.mean([one[name].fmeasure for one in each]) for name in types}
    return scores | {"bleu": sacrebleu.corpus_bleu(hypotheses, [references]).score}


def test_each_trainer_recipe_gives_the_published_scorers_numbers(seq2seq):
    tokenizer, references, predict = seq2seq
    page = recipes("batch_metrics")
    word_of = {tokenizer.convert_tokens_to_ids(word): word for word in WORDS}
    hypotheses = [
        " ".join(word_of[one] for one in row if one in word_of) for row in predict().predictions
    ]

    def assert_reports(outcome, names, stem):
        expected = published_scores(hypotheses, references, stem)
        for name in names:
            assert 0 < outcome.metrics[f"test_{name}"] == pytest.approx(expected[name], abs=1e-7)

    assert_reports(predict(page["text_metrics"](tokenizer)), page["METRICS"], stem=True)
    assert_reports(predict(page["id_metrics"](tokenizer)), ["bleu", "rougeL"], stem=False)
    by_batch = page["batch_metrics"](tokenizer)
    assert_reports(predict(by_batch, batch_eval_metrics=True), page["METRICS"], stem=True)

    # A second evaluation starts afresh.
    same = torch.tensor([list(word_of)])
    batch = pytest.importorskip("transformers").EvalPrediction(same, same)
    assert by_batch(batch, compute_result=True)["rougeL"] == 100


@pytest.fixture(scope="module")
def gpt2():
    transformers, name = pytest.importorskip("transformers"), "distilbert/distilgpt2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    return transformers.AutoModelForCausalLM.from_pretrained(name).eval(), tokenizer


COUNTING = ["1, 2, 3, 4,", "Count on: 1, 2, 3, 4, 5, 6, 7,", "1, 2, 3, 4,"]


@pytest.mark.usefixtures("one_thread")
def test_the_maths_reward_under_trls_trainer(gpt2, tmp_path):
    trl, datasets = map(pytest.importorskip, ["trl", "datasets"])
    (model, tokenizer), reward = gpt2, recipes("maths_reward")["maths_reward"]
    expected = []

    def by_hand(completions, answer, **_):
        for text, number in zip(completions, answer, strict=True):
            expected.append(float(re.findall(r"-?\d+", text)[-1:] == [str(number)]))
        return expected[-len(completions) :]

    rows = datasets.Dataset.from_dict({"prompt": COUNTING, "answer": [5, 8, -5]})
    arguments = trl.GRPOConfig(
        tmp_path,
        per_device_eval_batch_size=6,
        num_generations=2,
        max_completion_length=2,
        top_k=1,
        use_cpu=True,
        bf16=False,
        disable_tqdm=True,
    )
    trainer = trl.GRPOTrainer(model, [reward, by_hand], arguments, rows, rows, tokenizer)
    trainer.evaluate()
    assert sorted(expected) == [0, 0, 1, 1, 1, 1]
    assert trainer.state.log_history[-1]["eval_rewards/maths_reward/mean"] == pytest.approx(4 / 6)
    chats = [[{"role": "assistant", "content": f"<think>7</think> {n}"}] for n in ("5", "-5", "")]
    assert reward(prompts=COUNTING, completions=chats, answer=[5, 5, 7]) == [1, 0, 0]


def test_the_maths_reward_reads_numbers_as_models_write_them():
    reward = recipes("maths_reward")["maths_reward"]
    half, tool = r"\boxed{\frac{1}{2}}", [{"role": "tool", "content": "5"}]
    right = [("It is 1,000.", 1000), ("18.00", 18), ("18", 18.0), (".5", 0.5), ("−5", -5)]
    right += [(half, "1/2"), (half, r"\frac{1}{2}"), ("10-5", 5), ("So...5", 5)]
    wrong = [("1,005", 5), (".5", 5), ("−5", 5), (half, 2), ("1/0", 0), ("9" * 9999, 9)]
    wrong += [(tool, 5), ([], 5)]
    for cases, score in (right, 1), (wrong, 0):
        assert reward(*map(list, zip(*cases, strict=True))) == [score] * len(cases)
        assert [reward([text], [answer])[0] for text, answer in cases] == [score] * len(cases)


@pytest.mark.usefixtures("one_thread")
def test_rewards_of_ids_that_still_hold_the_prompt(gpt2):
    (model, tokenizer), id_rewards = gpt2, recipes("id_rewards")["id_rewards"]
    prompts, answers = tokenizer(COUNTING, padding=True, return_tensors="pt"), [" 5,", " 8,", " -5"]
    torch.manual_seed(0)
    sequences = model.generate(**prompts, do_sample=True, num_return_sequences=4, max_new_tokens=2)
    width = prompts.input_ids.shape[1]
    texts = tokenizer.batch_decode(sequences[:, width:], skip_special_tokens=True)
    expected = np.reshape(texts, (3, 4)) == np.array(answers)[:, None]
    assert 0 < expected.sum() < expected.size
    assert id_rewards(tokenizer, sequences, width, answers).tolist() == expected.tolist()


# One process imports torch and then forks, which takes half the time of starting two.
TWO_RANKS = """
import datetime, json, os, sys
import fastbleu as fb
from tests.test_training_recipes import pairs_of, recipes, torch

torch.set_num_threads(1)
page = recipes("TextScore")
rank = int(os.fork() == 0)
torch.distributed.init_process_group(
    "gloo", f"file://{sys.argv[1]}/store", datetime.timedelta(seconds=60), 2, rank
)
found = []
for metric in fb.BLEU(), fb.ROUGE(stem=True):
    for rows, shuffle in (21, False), (22, True), (1, True):
        pairs = pairs_of(rows)
        sampler = torch.utils.data.DistributedSampler(pairs, shuffle=shuffle)
        batches = torch.utils.data.DataLoader(pairs, batch_size=2, sampler=sampler)
        found.append(page["distributed_score"](metric, batches, sampler))
    wrapper, own = page["TextScore"](metric), pairs_of(12)[rank::2]
    wrapper.update(*zip(*own[:4]))
    found += [wrapper(*zip(*own[4:])).item(), wrapper.compute().item()]
with open(f"{sys.argv[1]}/{rank}.json", "w") as file:
    json.dump(found, file)
torch.distributed.destroy_process_group()
if not rank:
    os.wait()
"""


def pairs_of(rows):
    return list(zip(edited(sentences(rows)), sentences(rows), strict=True))


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and names Linux's loopback interface")
def test_two_ranks_each_get_the_score_of_one_process(tmp_path):
    pytest.importorskip("torchmetrics")
    done = subprocess.run(
        [sys.executable, "-c", TWO_RANKS, tmp_path],
        cwd=ROOT,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, (tmp_path / "1.json").exists()) == (0, True), done.stderr
    for rank in 0, 1:
        last_batch = pairs_of(12)[rank::2][4:]
        assert json.loads((tmp_path / f"{rank}.json").read_text()) == [
            fb.score(*zip(*pairs, strict=True), [metric])[0].score
            for metric in (fb.BLEU(), fb.ROUGE(stem=True))
            for pairs in (*map(pairs_of, (21, 22, 1)), last_batch, pairs_of(12))
        ]
