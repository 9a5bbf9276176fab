#!/usr/bin/env bash
# Build dist/Reguise-VERSION-setup.exe, on Linux. It needs micromamba and Debian's nsis, and not root.
#   packaging/windows/build.sh [MODELS]
# MODELS is a folder of models to carry. QUICK=1 makes a trial build, which is not compressed. OUT names the result.
set -euo pipefail
here=$(realpath "$(dirname "$0")") checkout=$(realpath "$(dirname "$0")/../..") models=${1:+$(realpath "$1")}
installer=${OUT:+$(realpath -m "$OUT")} most_megabytes=220
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
app=$work/tree/python tools=$work/tools/bin

python3 -m venv "$work/tools"
"$tools/pip" install --quiet --disable-pip-version-check uv distlib

# conda-forge's Python comes with Microsoft's C++ runtime. Python 3.11 and Qt 6.9 are the newest that Wine 8 can check.
CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --prefix "$work/conda" --platform win-64 --always-copy --no-pyc \
    --override-channels --channel conda-forge python=3.11
mkdir -p "$app" "$work/tree/bin"
cd "$work/conda"
rm -rf Lib/site-packages
mv python{,w}.exe python*.dll {vc,msvcp,concrt}*.dll ucrtbase.dll zlib.dll DLLs Lib LICENSE_PYTHON.txt "$app"
mv Library/bin/{ffi*,lib{crypto,ssl,bz2,lzma,expat}*,sqlite3}.dll "$app/DLLs"

cd "$work"
UV_NATIVE_TLS=1 "$tools/uv" pip install --quiet --link-mode copy --python-platform windows --python-version 3.11 \
    --only-binary :all: --no-binary reguise --reinstall-package reguise --target "$app/Lib/site-packages" \
    "$checkout" 'PySide6-Essentials<6.10'
metadata=("$app"/Lib/site-packages/reguise-*.dist-info)
version=$(sed -n 's/^Version: //p' "${metadata[0]}/METADATA")
rm -f "${metadata[0]}"/{direct_url,uv_*}.json
"$tools/python" "$checkout/packaging/prune.py" "$app"
"$tools/python" "$here/launcher.py" tree/bin/reguise.exe
cp "$here"/{user_path.py,reguise.ico} "$checkout"/{LICENSE,NOTICE.md} "$app"
[[ -z $models ]] || REGUISE_MODELS=$app/models "${REGUISE:-$checkout/run}" models import "$models"

# Several wheels carry their own OpenBLAS and FFmpeg. Sorted by name, the copies lie close enough for LZMA to share them.
find tree -type f -printf '%f\t%P\n' | sed -E 's/^lib(scipy_)?//' | sort | cut -f2 |
    awk '{ name = $0; gsub("/", "\\", name); print "File \"/oname=" name "\" \"tree/" $0 "\"" }' >files.nsh
find tree -mindepth 1 -type d -printf 'CreateDirectory "$INSTDIR\\%P"\n' | tr / '\\' >folders.nsh
mkdir -p "$(dirname "${installer:=$checkout/dist/Reguise-$version-setup.exe}")"
LC_ALL=C.UTF-8 makensis -V2 -NOCD -DVERSION="$version" -DOUT="$installer" -DKILOBYTES="$(du -sk tree | cut -f1)" \
    ${QUICK:+-DQUICK} "$here/installer.nsi"
megabytes=$(($(stat -c %s "$installer") / 1000000))
echo "$installer: $megabytes MB"
[[ -n ${QUICK:-} ]] || ((megabytes < most_megabytes)) || { echo "That is over $most_megabytes MB." >&2; exit 1; }
