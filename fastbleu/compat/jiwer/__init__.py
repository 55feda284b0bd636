"""jiwer 4, with the reference first and rates from 0 to 1: `from fastbleu.compat import jiwer`."""

from fastbleu.compat.jiwer.alignment import *  # noqa: F403
from fastbleu.compat.jiwer.measures import *  # noqa: F403
from fastbleu.compat.jiwer.process import *  # noqa: F403
from fastbleu.compat.jiwer.transformations import *  # noqa: F403
from fastbleu.compat.jiwer.transforms import *  # noqa: F403

name = "jiwer"
