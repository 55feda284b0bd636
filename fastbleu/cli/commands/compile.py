"""`fastbleu compile`: fill the kernel cache ahead of the first score."""

from fastbleu.cli.parser import Parser
from fastbleu.errors import InputError


def main(arguments: list[str]) -> int:
    Parser(
        prog="fastbleu compile",
        can_warn=False,
        description="Compile every kernel that the cache lacks, so that no later run waits.",
    ).parse_args(arguments)

    from fastbleu.kernels.runtime import cache, jit

    everything = jit.every_kernel()
    for kernel in everything:
        kernel.load()
        if cache.read(kernel.name) is None:
            raise InputError(
                f"kernels cannot be saved in {' or '.join(map(str, cache.folders()))}",
                hint="set NUMBA_CACHE_DIR to a folder that can be written, now and for later runs",
            )
    print(f"{len(everything)} kernels are ready")
    return 0
