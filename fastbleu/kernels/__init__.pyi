# The kernel modules, for type checkers. At run time each is a stand-in that reads the cache.
from fastbleu.kernels import all_pairs as all_pairs
from fastbleu.kernels import answers as answers
from fastbleu.kernels import arpa as arpa
from fastbleu.kernels import backoff as backoff
from fastbleu.kernels import bleu as bleu
from fastbleu.kernels import characters as characters
from fastbleu.kernels import compounds as compounds
from fastbleu.kernels import deletion as deletion
from fastbleu.kernels import edits as edits
from fastbleu.kernels import fscore as fscore
from fastbleu.kernels import groups as groups
from fastbleu.kernels import interning as interning
from fastbleu.kernels import lexicon as lexicon
from fastbleu.kernels import likeness as likeness
from fastbleu.kernels import lines as lines
from fastbleu.kernels import logits as logits
from fastbleu.kernels import ngram_masks as ngram_masks
from fastbleu.kernels import ngram_numbers as ngram_numbers
from fastbleu.kernels import nltk as nltk
from fastbleu.kernels import porter as porter
from fastbleu.kernels import resampling as resampling
from fastbleu.kernels import rewriting as rewriting
from fastbleu.kernels import rows as rows
from fastbleu.kernels import segment_ids as segment_ids
from fastbleu.kernels import sentences as sentences
from fastbleu.kernels import spans as spans
from fastbleu.kernels import speech as speech
from fastbleu.kernels import splitting as splitting
from fastbleu.kernels import strings as strings
from fastbleu.kernels import subsequences as subsequences
from fastbleu.kernels import tags as tags
from fastbleu.kernels import ter as ter
from fastbleu.kernels import token_lists as token_lists
from fastbleu.kernels import transcripts as transcripts
from fastbleu.kernels import utf8_check as utf8_check

SLACK: int
