from fastbleu.cli import run

run()
