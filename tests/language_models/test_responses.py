"""What model servers send: as JSON, as the `openai` package's types, and in vLLM's shapes."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from types import SimpleNamespace as Object

import pytest

import fastbleu as fb

CHAT = {"content": [{"token": "a", "logprob": -1, "top_logprobs": []}, {"logprob": -3.0}]}
CANDIDATES = [None, {"9": {"logprob": -0.1}, "7": {"logprob": -1}}, {"8": {"logprob": -3}}]


@pytest.mark.parametrize(
    "item",
    [
        CHAT,
        CHAT["content"],
        {"choices": [{"message": {"content": "a b"}, "logprobs": CHAT}], "prompt_logprobs": None},
        {"response": {"body": {"choices": [{"logprobs": {"token_logprobs": [None, -1, -3]}}]}}},
        {"prompt_token_ids": [1, 7, 8], "choices": [{"prompt_logprobs": CANDIDATES}]},
        [None, {"7": {"logprob": -1}}, {"8": {"logprob": -3}}],
        Object(
            outputs=[Object(token_ids=(7, 8), logprobs=[{7: -1, 9: -2}, {8: Object(logprob=-3)}])]
        ),
        Object(choices=[Object(logprobs=None, model_extra={"prompt_logprobs": [None, -1, -3]})]),
        "None -1\t-3e0 ",
    ],
)
def test_python_takes_what_servers_send(item):
    assert fb.perplexity([item, item]).statistics.tolist() == [[4, 2]] * 2
    if not isinstance(item, str):
        assert fb.perplexity(item).statistics.tolist() == [[4, 2]]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (CANDIDATES, "row 1, position 1: there are several candidates"),
        ({"prompt_logprobs": CANDIDATES, "token_ids": [1, 2, 3]}, "several candidates"),
        ({"choices": [{"logprobs": CHAT}] * 2}, "both choices.0.logprobs.content and choices.1"),
        ({"choices": [{"logprobs": None, "message": {"content": "a"}}]}, "row 1: .* no log-prob"),
        ([{"token": "a"}, {"logprob": -1}], "row 1, position 0: this token has no"),
        ("-1 -0,5", "row 1, position 1: '-0,5'"),
    ],
)
def test_an_unclear_response_is_refused(item, message):
    with pytest.raises(fb.InputError, match=message):
        fb.perplexity([[-1.0], item])


@dataclass(slots=True)
class Logprob:
    logprob: float
    rank: int = 1


@dataclass
class FlatLogprobs(Sequence):
    start_indices: list
    end_indices: list
    token_ids: list
    logprobs: list

    def __len__(self):
        return len(self.start_indices)

    def __getitem__(self, position):
        span = range(self.start_indices[position], self.end_indices[position])
        return {self.token_ids[at]: Logprob(self.logprobs[at]) for at in span}


@dataclass(slots=True)
class CompletionOutput:
    token_ids: tuple
    logprobs: object


@dataclass
class RequestOutput:
    prompt_token_ids: list
    prompt_logprobs: object
    outputs: list


NESTED = [None, {9: Logprob(-0.1), 7: Logprob(-1.0)}, {8: Logprob(-3.0)}]
FLAT = FlatLogprobs([0, 0, 2], [0, 2, 3], [9, 7, 8], [-0.1, -1.0, -3.0])
ALONE = FlatLogprobs([0, 0, 1], [0, 1, 2], [7, 8], [-1.0, -3.0])
UNSCORED = [CompletionOutput((5,), None)]


def assert_scored(item):
    assert fb.perplexity([item, item]).statistics.tolist() == [[4, 2]] * 2
    assert fb.perplexity(item).statistics.tolist() == [[4, 2]]


@pytest.fixture
def from_file(command, write_lines):
    def tokens_and_loss(line):
        """Or else the error."""
        path = write_lines("saved.jsonl", [line, line])
        status, _, err = command("perplexity", path, "-o", output := path.with_suffix(".json"))
        found = {} if status else json.loads(output.read_text())
        return err if status else (found["tokens"] / 2, found["cross_entropy"])

    return tokens_and_loss


@pytest.mark.parametrize(
    "output",
    [
        RequestOutput([1, 7, 8], NESTED, UNSCORED),
        RequestOutput([1, 7, 8], FLAT, UNSCORED),
        RequestOutput([1, 7, 8], FLAT, [CompletionOutput((), [])]),
        RequestOutput([1], None, [CompletionOutput((7, 8), NESTED[1:])]),
    ],
)
def test_vllms_objects_and_their_json(output, from_file):
    assert_scored(output)
    assert from_file(json.dumps(asdict(output))) == (2, 2)


def test_vllms_lists_by_themselves():
    for item in ALONE, list(ALONE), CompletionOutput((1, 7, 8), FLAT):
        assert_scored(item)
    one_token = FlatLogprobs([0], [0], [], [])
    assert fb.perplexity([one_token, ALONE]).statistics.tolist() == [[0, 0], [4, 2]]


@pytest.mark.parametrize("answer", [CHAT, {"token_logprobs": [-1, -3, -5]}, [-1.0, -3.0, -5.0]])
def test_a_prompt_beside_an_answer_is_refused_at_every_depth(answer, from_file):
    choice = {"logprobs": answer, "prompt_logprobs": CANDIDATES, "prompt_token_ids": [1, 7, 8]}
    for item in choice, {"choices": [choice]}:
        with pytest.raises(fb.InputError, match=r"in both .*logprobs.* and .*prompt_logprobs"):
            fb.perplexity([item])
        assert "--logprob-column" in from_file(json.dumps(item))


@pytest.mark.parametrize("prompt", [CANDIDATES, CANDIDATES[:2]])
def test_an_echoed_prompt_is_scored_once(prompt):
    types = pytest.importorskip("openai.types")
    choice = {"index": 0, "text": "a b c", "finish_reason": "length", "prompt_logprobs": prompt}
    choice["logprobs"] = {"token_logprobs": [None, -1.0, -3.0]}
    completion = types.Completion.construct(choices=[choice])
    for item in choice, completion, completion.choices[0]:
        assert_scored(item)


def response_of(logprobs, *before):
    responses = pytest.importorskip("openai.types.responses")
    tokens = [{"token": "a", "bytes": [97], "logprob": n, "top_logprobs": []} for n in logprobs]
    part = {"type": "output_text", "text": "aa", "annotations": [], "logprobs": tokens}
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    message = responses.ResponseOutputMessage(**message, content=[part])
    return responses.Response.construct(object="response", output=[*before, message.model_dump()])


@pytest.mark.parametrize("steps", [0, 1])
def test_the_responses_api(steps, from_file):
    reasoning = {"type": "reasoning", "id": "r", "summary": [], "content": []}
    response = response_of([-1, -3], *[reasoning] * steps)
    message = response.output[-1]
    for item in response, response.model_dump(), message, message.content[0]:
        assert_scored(item)
    assert_scored(message.content[0].logprobs)
    saved = response.model_dump_json()
    assert from_file(saved) == from_file(f'{{"response": {{"body": {saved}}}}}') == (2, 2)


def test_a_response_without_them_is_told_what_to_ask_for():
    with pytest.raises(fb.InputError, match=r"row 1: .*message\.output_text\.logprobs"):
        fb.perplexity([response_of([-1]), response_of([])])


def test_the_chat_apis_own_types():
    chat = pytest.importorskip("openai.types.chat")
    completion = chat.ChatCompletion.construct(choices=[{"message": {}, "logprobs": CHAT}])
    for item in completion, completion.choices[0], completion.choices[0].logprobs.content:
        assert_scored(item)
