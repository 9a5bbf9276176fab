#!/usr/bin/env bash
# Build dist/reguise_VERSION_ARCH.deb, for this machine's processor. It needs micromamba, binutils and xz, and not root.
#   packaging/debian/build.sh [MODELS]
# MODELS is a folder of models to carry. QUICK=1 makes a trial build, which is not compressed.
set -euo pipefail
umask 022
here=$(realpath "$(dirname "$0")") checkout=$(realpath "$(dirname "$0")/../..") models=${1:+$(realpath "$1")}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/tree prefix=/usr/lib/reguise
app=$tree$prefix python=$tree$prefix/bin/python3

# The package carries its own Python. conda-forge's runs on any system that the wheels run on.
micromamba create --quiet --yes --prefix "$app" --relocate-prefix $prefix --always-copy --no-pyc \
    --override-channels --channel conda-forge python=3.11 pip
"$python" -I -m pip install --quiet --no-compile --no-warn-script-location --root-user-action ignore \
    --only-binary :all: "$checkout"
version=$("$python" -IBc 'from importlib.metadata import version; print(version("reguise"))')
glibc=$(sed -n 's/^Tag: .*manylinux_2_\([0-9]*\)_.*/2.\1/p' "$app"/lib/python3.11/site-packages/*/WHEEL | sort -V | tail -1)
rm "$app"/lib/python3.11/site-packages/reguise-*/direct_url.json

install -D -m 644 -t "$tree/usr/share/doc/reguise" "$checkout"/{LICENSE,NOTICE.md,README.md}
cp -r "$checkout/docs" "$tree/usr/share/doc/reguise"
install -D -m 644 -t "$tree/usr/share/applications" "$checkout/packaging/reguise.desktop"
install -D -m 644 -t "$tree/usr/share/icons/hicolor/scalable/apps" "$checkout/resources/reguise_resources/icons/reguise.svg"
install -D -t "$tree/usr/bin" "$here/reguise"
find "$app" -mindepth 1 -maxdepth 1 ! -name bin ! -name lib -exec rm -r {} +
find "$app/bin" -mindepth 1 ! -name python3 ! -name python3.11 -delete
find "$app/lib" -mindepth 1 -maxdepth 1 \( -xtype d -o -xtype l \) ! -name python3.11 -exec rm -r {} +
"$python" -IB "$checkout/packaging/prune.py" "$app"
# Stripping breaks the libraries that a wheel's maker has patched, so only these are.
find "$app/bin/python3.11" "$app"/lib/python3.11/{lib-dynload,site-packages/{cryptography,kiwisolver,matplotlib,onnx}} \
    \( -name '*.so' -o -name python3.11 \) -exec strip --strip-unneeded {} +
if [[ -n $models ]]; then
    HOME=$work REGUISE_MODELS=$app/models "$python" -IB -m reguise_desktop models import "$models"
fi
chmod -R u+w,go=rX "$tree"

install -D -t "$work/control" "$here"/{postinst,prerm,postrm}
architecture=$(dpkg --print-architecture)
sed "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@GLIBC@/$glibc/; s/@SIZE@/$(du -sk "$tree" | cut -f1)/" \
    "$here/control" >"$work/control/control"

# Several wheels carry their own OpenBLAS and FFmpeg. Sorted by name, the copies lie close enough for xz to share them,
# which dpkg-deb's order and settings would not allow.
cd "$tree"
{
    find . -type d | sort
    find . -type f -printf '%f\t%p\n' | sed 's/^libscipy_/lib/' | sort | cut -f2
    find . -type l
} | tar --create --owner=0 --group=0 --no-recursion --verbatim-files-from --files-from=- --file="$work/data.tar"
cd "$work"
[[ -n ${QUICK:-} ]] || xz --threads=1 --x86 --lzma2=preset=6,dict=64MiB data.tar
tar --create --gzip --owner=0 --group=0 --directory=control --file=control.tar.gz .
echo 2.0 >debian-binary
ar rcD package.deb debian-binary control.tar.gz data.tar*
package=$checkout/dist/reguise_${version}_$architecture.deb
install -D -m 644 package.deb "$package"
echo "$package: $(($(stat -c %s "$package") / 1000000)) MB"
