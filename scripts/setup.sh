# What ./run and ./test share: the Python environment in .venv, and Debian's libraries.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
# The newest Pythons come last, since some library usually has no wheel for them yet.
pythons=(python3.13 python3.12 python3.11 python3.14 python3 python)

app_packages=(
    libportaudio2 libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 fonts-dejavu-core libxkbcommon-x11-0
    libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0
)

# Install those of the packages named that are missing. If that cannot be done, name them and fail.
need_packages() {
    command -v dpkg-query >/dev/null || return 0
    local installed package missing=() as_root=()
    # A renamed package, such as libglib2.0-0t64, provides its old name.
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides} \n' | grep '^installed' | tr ',\n' '  ')
    for package in "$@"; do
        [[ $installed == *" $package "* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    if ! { "${as_root[@]}" apt-get update -qq || true
           "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
               "${missing[@]}"; } </dev/null >&2; then
        echo "As root, run: apt-get install ${missing[*]}" >&2
        return 1
    fi
}

# Install the project, with the extras in $1 if any, unless that was done for this pyproject.toml in this place.
need_environment() {
    local stamp=$venv/installed${1:+-$1} wanted
    wanted="$root $(cksum <"$root/pyproject.toml")"
    [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return 0
    echo "Setting up $venv. This takes a minute or two, once." >&2
    if [[ -f $venv/installed ]] && "$venv/bin/python" -c '' 2>/dev/null; then
        install_project "$@"
    else
        make_environment "$@"
    fi
    # pip compiles only the libraries, and Python may be set never to save what it compiles.
    "$venv/bin/python" -m compileall -q "$root/engine" "$root/desktop" "$root/resources/reguise_resources" >&2
    echo "$wanted" | tee "$venv/installed" >"$stamp"
}

# Use the Python in $PYTHON, or else the first for which every library has a wheel.
make_environment() {
    local python version tried=' '
    [[ -z ${PYTHON:-} ]] || pythons=("$PYTHON")
    for python in "${pythons[@]}"; do
        version=$("$python" -c 'import sys; assert sys.version_info >= (3, 11); print("%d.%d" % sys.version_info[:2])' \
            2>/dev/null) || continue
        [[ $tried != *" $version "* ]] || continue
        tried+="$version "
        "$python" -c 'import ensurepip' 2>/dev/null || need_packages "python$version-venv" || continue
        "$python" -m venv --clear "$venv" && install_project "$@" && return 0
        echo "That did not work with Python $version." >&2
    done
    echo "Reguise needs Python 3.11, 3.12 or 3.13, and the network to set itself up. If you have none of those," \
        "get 3.13 from python.org or your system's packages, or set PYTHON to one." >&2
    return 1
}

install_project() {
    pip_quietly install --only-binary :all: --editable "$root${1:+[$1]}"
}

pip_quietly() {
    "$venv/bin/python" -m pip --quiet --disable-pip-version-check "$@" </dev/null >&2
}
