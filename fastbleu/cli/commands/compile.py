"""`fastbleu compile`: fill the kernel cache ahead of the first score."""

from fastbleu.cli.parser import Parser
from fastbleu.parallel import worker_count


def main(arguments: list[str]) -> int:
    Parser(
        prog="fastbleu compile",
        can_warn=False,
        description="Compile every kernel that the cache lacks, so that no later run waits.",
    ).parse_args(arguments)

    from fastbleu.kernels.runtime import building

    print(f"{building.fill_cache(worker_count(None))} kernels are ready")
    return 0
