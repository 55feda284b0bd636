"""Two dialects of the Penn Treebank's words, as patterns for `automata` and what each one writes.

In what a rule writes, `{}` is its match. A character that no rule matches is copied.
"""

WORD, DROPPED, COPIED = " {} ", " ", "{}"

_LETTER, _ALPHANUMERIC, _ASCII = r"[^\W\d_]", r"[^\W_]", "[A-Za-z0-9]"
_APOSTROPHE = "['’]"
_CLITICS = ("s", "m", "d", "ll", "re", "ve")
_FUSED = {"can": "not", "gon": "na", "got": "ta", "wan": "na", "lem": "me", "gim": "me"}


def _any_of(words: str) -> str:
    return f"(?i:{'|'.join(words.split())})"


# A mark with no space after it does not end a word.
_RUN = f"{_LETTER}{_ALPHANUMERIC}*(?:[.!?]{_LETTER}{_ALPHANUMERIC}*)*"
_PART = f"(?:[dDlLoO]{_APOSTROPHE}{_ALPHANUMERIC})?{_ALPHANUMERIC}+"
_COMPOUND = f"{_PART}(?:[-_\u2010\u2011]{_PART})*"
_INITIALS = r"[A-Za-z](?:\.[A-Za-z])"
_DOTTED_COMPOUND = rf"{_ASCII}[A-Za-z0-9.,]*(?:-(?:{_ASCII}+|{_INITIALS}+\.))+"
_OPTION = f"{_ASCII}+(?:-[A-Za-z]+)?(?:-[A-Za-z]+)?"
_SITE = r"(?:www\.(?:[\w-]+\.)+[A-Za-z][A-Za-z]+|(?:[a-z]+\.)+(?:com|net|org|edu))"
_EYES = "[<>]?[:;=][-o*']?"
_PATH = r"[^\s\"<>|(){}]+[^\s\"<>|(){}.!?,-]"

_ABBREVIATIONS = _any_of(
    "mr mrs ms dr drs prof sen rep gov gen col lt maj sgt cpl pvt capt adm rev hon pres messrs "
    r"jr sr esq bros ph\.d st ste mt ft ave blvd rd sq bldg dept univ assn inc co cos corp ltd plc "
    "etc al vs cf est tel ext jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed "
    "thu thurs fri ala ariz calif colo conn ct fla ga ind kan ky md mich minn mo mont neb nev "
    "okla penn tenn va vt wis wyo"
)
_SENTENCE_OPENERS = (
    "A|About|After|An|As|At|But|He|Her|Here|However|If|In|It|Last|Many|More|Now|Once|One|Other|Our"
    "|She|Since|So|Some|Such|That|The|Their|Then|There|These|They|This|We|What|When|While|Yet|You"
)

# Stanford's tokenizer, less the punctuation that COCO's scripts then drop. They mean to drop the
# brackets too, but look for their names in upper case.
STANFORD = {
    **{f"(?i:{start})(?=(?i:{rest}))": WORD for start, rest in _FUSED.items()},
    "'[tT](?=(?i:is|was))": WORD,
    **{f"{_RUN}(?={_APOSTROPHE}(?i:{clitic}))": WORD for clitic in _CLITICS},
    "[A-Za-z]*[A-MO-Za-mo-z](?=[nN]['’`][tT])": WORD,
    **{f"{_APOSTROPHE}(?i:{clitic})(?=[^A-Za-z])": f" '{clitic} " for clitic in _CLITICS},
    "[nN]['’`][tT]": " n't ",
    _RUN: WORD,
    f"{_APOSTROPHE}(?:(?i:n{_APOSTROPHE}?|em|till?|cause)|[2-9]0s)": WORD,
    rf"{_APOSTROPHE}\d\d(?=\s)": WORD,
    f"(?i:[dlj]|ol){_APOSTROPHE}|(?i:c'mon|e'er|li'l|s'mores)": WORD,
    f"[yY]{_APOSTROPHE}(?={_LETTER})": WORD,
    f"[A-HJ-XZn]{_APOSTROPHE}{_LETTER}{_LETTER}+": WORD,
    f"{_LETTER}+[aeiouyAEIOUY]{_APOSTROPHE}[aeiouA-Z]{_LETTER}*": WORD,
    r"[-+]?(?:\d*(?:[.:,]\d+)+|\d+)": WORD,
    f"{_COMPOUND}|{_DOTTED_COMPOUND}|(?i:anti|pro)-": WORD,
    rf"{_OPTION}/{_OPTION}(?:/{_OPTION})?|\d+-\d+/\d+": WORD,
    r"[A-Z]+(?:[+&][A-Z]+)+|[A-Z]*\$|[cC]\+\+|[cCfF]#": WORD,
    rf"(?:{_ABBREVIATIONS}|Miss|{_INITIALS}*)\.": WORD,
    rf"[A-Za-z](?=\.(?:\n| +(?:{_SENTENCE_OPENERS})\s))": WORD,
    rf"{_any_of('no nos fig figs art pp ca')}\.(?= \d)": WORD,
    rf"(?:{_RUN}|{_COMPOUND})\.(?=[,;:])": WORD,
    rf"(?i:https?)://{_PATH}|{_SITE}(?:/{_PATH})?": WORD,
    rf"{_ASCII}[\w.+-]*@[\w-]+(?:\.[\w-]+)*|@[A-Za-z_][A-Za-z0-9_]*|#{_LETTER}+": WORD,
    r"</?[A-Za-z][A-Za-z0-9_:.-]*/?>|<<|>>|[!?][!?]+|\*+|_+|#+|@+|-----+": WORD,
    r"[-.?!,:;'\"`‘’“”«»‹›「」…–—―\0]|---?-?|\.\.\.+|''|&quot;": DROPPED,
    rf"{_EYES}[][DPdpO|@](?=[^A-Za-z])": WORD,
    f"{_EYES}(?=[()][^A-Za-z])": COPIED,  # the bracket's name follows, in the same word
    r"\(": "-lrb- ",
    r"\)": "-rrb- ",
    r"\[": " -lsb- ",
    r"\]": " -rsb- ",
    r"\{": " -lcb- ",
    r"\}": " -rcb- ",
    "&amp;": " & ",
    "&lt;": " < ",
    "&gt;": " > ",
    "£": " # ",
    "[€¤]": " $ ",
    "¢": " cents ",
    "¼": " 1/4 ",
    "½": " 1/2 ",
    "¾": " 3/4 ",
    r"\S": WORD,
}

_APART = "[][(){}<>;@#$%&?!*«“‘„»”’\u2012\u2013\u2014\u2015]"
_FINAL_PERIOD = r"\.[])}>\"'»”’ ]*\n"
_WORD_END = rf"(?:{_APART}|[\s\"`]|[:,]\D|--|\.\.|'['\s]|{_FINAL_PERIOD})"
_OPENING = r"(?<=[\s(\[{<«“‘„`])"

# NLTK's `word_tokenize`, on text with a line feed after each sentence.
NLTK = {
    **{rf"(?i:{start})(?=(?i:{rest})\W)": WORD for start, rest in _FUSED.items()},
    r"\w+": COPIED,
    r"\w+(?=n't|N'T)": COPIED,
    f"(?:n't|N'T)(?={_WORD_END})": WORD,
    rf"(?<=[^'\s])'[smdSMD](?={_WORD_END})": WORD,
    rf"(?<=[^'\s])'(?:ll|re|ve|LL|RE|VE)(?={_WORD_END})": WORD,
    rf"(?<=[^'])'(?={_WORD_END})": WORD,
    r"(?<=\W)'(?=(?i:re|ve|ll|[mtsdn])\W)": COPIED,
    r"(?<=\W)'(?=\w)": "{} ",
    f"{_OPENING}(?:\"|'')": " `` ",
    "\"|''": " '' ",
    rf"{_APART}|``?|--|\.\.+": WORD,
    r"[:,](?=\D)": WORD,
    rf"\.(?={_FINAL_PERIOD[2:]})": WORD,
}
