"""Hard limits, set far above real use. `docs/limits.md` states them for users."""

MAX_ORDER = 100

# A hypothesis with all its references: bytes in a file, characters or tokens in Python. At four
# bytes a character, this keeps every position within a chunk inside 32 bits.
MAX_SEGMENT_SIZE = 1 << 28

MAX_REFERENCES = 1 << 20

# For beta, weights and smoothing values. Far past it, a formula overflows.
MAX_FACTOR = 1_000_000

# For WER and CER: a hypothesis's length times that of all its references.
MAX_EDIT_CELLS = 10**12

# With merged compounds: the same product, and the compounds that one segment's table may hold.
MAX_COMPOUND_CELLS = 10**10
MAX_COMPOUND_LINKS = 1 << 22

# With alternatives: the words of either side, and the hypothesis's times twice the groups.
MAX_WORDS_WITH_ALTERNATIVES = 30_000
MAX_ALTERNATIVE_CELLS = 4 * 10**7

# The alignment of one segment, as text: the characters of a few hours of speech.
MAX_SHOWN_STEPS = 1_000_000

# For TER: the words in one hypothesis or reference.
MAX_TER_WORDS = 100_000

# For ROUGE-L and ROUGE-Lsum: a hypothesis's words times those of all its references.
MAX_SUBSEQUENCE_CELLS = 10**11
MAX_SUMMARY_CELLS = 2 * 10**10

# An SGML file, or a .json file that is one array, is held whole.
MAX_DOCUMENT_SIZE = 1 << 28

# The file of spellings for the cleaning step "whisper", in bytes.
MAX_SPELLINGS_SIZE = 1 << 24

MAX_WORKERS = 1024

# The decimals of a printed score.
MAX_DECIMALS = 100
