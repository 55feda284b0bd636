"""jiwer's ready-made pipelines. A contiguous one joins all the sentences before it cuts them."""

from fastbleu.compat.jiwer import transforms as steps

__all__ = [
    "cer_contiguous",
    "cer_default",
    "wer_contiguous",
    "wer_default",
    "wer_standardize",
    "wer_standardize_contiguous",
]


def _contiguous(pipeline: steps.Compose) -> steps.Compose:
    *cleaning, cut = pipeline.transforms
    return steps.Compose([*cleaning, steps.ReduceToSingleSentence(), cut])


cer_default = steps.Compose([steps.Strip(), steps.ReduceToListOfListOfChars()])
wer_default = steps.Compose(
    [steps.RemoveMultipleSpaces(), steps.Strip(), steps.ReduceToListOfListOfWords()]
)
wer_standardize = steps.Compose(
    [
        steps.ToLowerCase(),
        steps.ExpandCommonEnglishContractions(),
        steps.RemoveKaldiNonWords(),
        steps.RemoveWhiteSpace(replace_by_space=True),
        *wer_default.transforms,
    ]
)

cer_contiguous = _contiguous(cer_default)
wer_contiguous = _contiguous(wer_default)
wer_standardize_contiguous = _contiguous(wer_standardize)
