"""Run the benchmarks, fail on a regression against the saved run, and write the docs' table."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from benchmarks import chart, other_python, table

ROOT = Path(__file__).parent.parent
FORMAT_VERSION = 1
NOTHING_TO_RUN = 5  # pytest's exit status

# A shared machine's noise can cross this too, so compare fastbleu's own times after a failure.
TOLERANCE = 0.7

AVX2 = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}
AVX2_CASES = (
    "bleu_of_strings or padded_ids or (test_chrf and plain) or (logits and float32) "
    "or (ter_of_strings and sentences)"
)
PACKAGES = [
    *("numpy", "numba", "sacrebleu", "nltk", "rouge-score", "jiwer", "kenlm", "torch"),
    *("bleuscore", "fastchrf", "fast-bleu", "rouge-score-rs", "rouge-rust", "werx", "fastwer"),
    *("torchmetrics", "anls", "pycocoevalcap", "whisper-normalizer"),
]


def parse_arguments():
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--pairs", type=Path, help="a folder with hyp.txt and ref.txt")
    parser.add_argument("-k", default="", help="run only the cases that match, as in pytest")
    parser.add_argument("--release", type=Path, help="a checkout of the last release, to race too")
    parser.add_argument("--avx2", action="store_true", help="repeat the main cases with AVX2 only")
    parser.add_argument(
        "--saved",
        type=Path,
        default=ROOT / "benchmarks/results.json",
        help="the run to compare with",
    )
    parser.add_argument(
        "--write", action="store_true", help="replace the saved run, table and chart"
    )
    return parser.parse_args()


def pytest(*arguments, environment, **options):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=ROOT, env=os.environ | environment, **options)


def run_cases(selection, environment, failures):
    """Yield pytest-benchmark's report of each file, and add those that fail to `failures`.

    Each file has a process of its own, so that a crash loses no other file's results.
    """
    files = sorted(path.relative_to(ROOT) for path in ROOT.glob("benchmarks/test_*.py"))
    if selection:
        options = {"environment": environment, "capture_output": True, "text": True}
        listed = pytest("benchmarks", "--collect-only", "-k", selection, **options).stdout
        files = [file for file in files if file.as_posix() in listed]
    for file in files:
        with tempfile.TemporaryDirectory() as folder:
            report, start = Path(folder, "report.json"), time.perf_counter()
            options = ["-k", selection, "--benchmark-quiet", f"--benchmark-json={report}"]
            status = pytest(file, *options, environment=environment).returncode
            print(f"{file} took {time.perf_counter() - start:.0f} s", flush=True)
            if status not in (0, NOTHING_TO_RUN):
                failures.append(f"A case failed in {file}")
            if report.exists() and (written := report.read_bytes()):
                yield json.loads(written)


def cases_in(reports, suffix=""):
    """The record of each case that finished, by its title."""
    return {
        case["extra_info"].pop("title") + suffix: case["extra_info"]
        | {"seconds": case["stats"]["median"]}
        for report in reports
        for case in report["benchmarks"]
        if "title" in case["extra_info"]
    }


def machine_of(report):
    cpu = report["machine_info"]["cpu"]
    vectors = next((name for name in ("avx512f", "avx2") if name in cpu.get("flags", [])), "")
    return f"{cpu['brand_raw']}, {cpu['count']} cores, {vectors}".rstrip(", ")


def versions():
    found = {"Python": sys.version.split()[0]} | {name: version(name) for name in PACKAGES}
    return found | ({"sacrebleu-mojo": mojo} if (mojo := other_python.mojo_version()) else {})


def regressions(run, saved):
    """Ratios are compared rather than times, since those hold from one machine to another."""
    for title, case in run["cases"].items():
        before = table.ratios(saved["cases"][title]) if title in saved["cases"] else {}
        for peer, ratio in table.ratios(case).items():
            if ratio < TOLERANCE * before.get(peer, 0):
                yield f"{title}: {ratio:.1f}x {peer}, down from the saved {before[peer]:.1f}x"


def main():
    arguments = parse_arguments()
    folders = {"FASTBLEU_PAIRS": arguments.pairs, "FASTBLEU_RELEASE": arguments.release}
    environment = {name: str(path.resolve()) for name, path in folders.items() if path}
    other_python.install_mojo()
    installed, failures = versions(), []
    reports = list(run_cases(arguments.k, environment, failures))
    if not (cases := cases_in(reports)):
        sys.exit("\n".join(["No case finished.", *failures]))
    if arguments.avx2:
        cases |= cases_in(run_cases(AVX2_CASES, environment | AVX2, failures), ", AVX2 only")
    run = {
        "format": FORMAT_VERSION,
        "workload": "WMT22 pairs" if arguments.pairs else "generated text",
        "scale": float(os.environ.get("FASTBLEU_BENCHMARK_SCALE", "1")),
        "machine": machine_of(reports[0]),
        "versions": installed,
        "cases": cases,
    }
    save(run, ROOT / ".benchmarks/latest.json")
    print(table.markdown(run))

    saved = json.loads(arguments.saved.read_bytes()) if arguments.saved.exists() else {}
    if all(saved.get(key) == run[key] for key in ("format", "workload", "scale")):
        failures += regressions(run, saved)
        run["cases"] = saved["cases"] | cases if arguments.k else cases
    else:
        print(f"{arguments.saved} is not a run of this workload, so nothing was compared.")
    if arguments.write:
        save(run, arguments.saved)
        table.write(run, ROOT / "docs/performance.md")
        chart.draw(run, ROOT / "docs/speed.svg")
        failures += (f"The table lacks a case that matches {gap!r}" for gap in table.missing(run))
    sys.exit("\n".join(failures) or None)


def save(run, path):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(run, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
