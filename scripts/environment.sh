# Sourced by the other scripts: `prepare EXTRAS` makes .venv and installs the project into it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

find_python() {
    local candidate
    for candidate in python3 python3.{14,13,12,11} python; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    echo "fastbleu needs Python 3.11 or later, and none is on the PATH" >&2
    return 1
}

# One requirement on each line, for a Python that is to run the checkout without installing it.
dependencies() {
    "$(find_python)" -c 'import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' <"$root/pyproject.toml"
}

# Speaks only on stderr and leaves stdin unread, so that the scripts work inside a pipeline.
prepare() {
    local extras=$1 extra missing= python
    for extra in ${extras//,/ }; do
        cmp -s "$root/pyproject.toml" "$venv/installed-$extra.toml" || missing=yes
    done
    [[ $missing ]] || return 0
    if [[ ! -x $venv/bin/pip ]]; then
        python=$(find_python)
        "$python" -m venv "$venv"
    fi
    echo "Installing fastbleu[$extras] into $venv"
    (cd "$root" && "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -e ".[$extras]")
    for extra in ${extras//,/ }; do
        cp "$root/pyproject.toml" "$venv/installed-$extra.toml"
    done
} >&2 </dev/null
