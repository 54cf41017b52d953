# Sourced by the tools, to install what they need.
set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv

# Installs those of the named Debian packages that are absent.
need_packages() {
    local package missing=() elevate=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so install the equivalents of these yourself: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || elevate=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${elevate[@]}" apt-get update -qq >&2
    "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

pip_install() {
    "$VENV/bin/python" -m pip --version &>/dev/null || "$VENV/bin/python" -m ensurepip >&2
    "$VENV/bin/python" -m pip install --quiet --disable-pip-version-check "$@" >&2
}

# Makes .venv if there is none, and installs the project again when pyproject.toml has changed.
need_venv() {
    if [[ ! -x $VENV/bin/python ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || need_packages python3 python3-venv
        python3 -m venv "$VENV"
    fi
    if ! cmp -s "$ROOT/pyproject.toml" "$VENV/installed.toml"; then
        echo "Installing the project into $VENV" >&2
        pip_install -e "$ROOT[dev]"
        cp "$ROOT/pyproject.toml" "$VENV/installed.toml"
    fi
}

# Hands over to a package under tools/.
run_module() {
    PATH=$VENV/bin:$PATH PYTHONPATH=$ROOT/tools exec "$VENV/bin/python" -m "$@"
}
