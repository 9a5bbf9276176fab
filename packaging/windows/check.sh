#!/usr/bin/env bash
# Under Debian 12's Wine, install INSTALLER, use it, run the tests in its Python, and uninstall it.
#   packaging/windows/check.sh INSTALLER [PYTEST ARGUMENT...]
# It needs wine, wine64, binutils, xvfb and xauth. Everything happens in a scratch Windows, with its own credential store.
set -euo pipefail
[[ -n ${OWN_DISPLAY:-} ]] || OWN_DISPLAY=1 exec xvfb-run --auto-servernum --server-args='-screen 0 1280x800x24' "$0" "$@"
here=$(realpath "$(dirname "$0")") checkout=$(realpath "$(dirname "$0")/../..") installer=$(realpath "$1")
shift
work=$(mktemp -d)
export WINEPREFIX=$work/windows WINEDEBUG=-all LC_ALL=C.UTF-8 OPENBLAS_NUM_THREADS=1
# No Mono, Gecko or menu entries, and no crash dialog, which would wait for ever. Wine's own C runtime lacks crealf.
export WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe=;winedbg.exe=;ucrtbase=n,b'
trap 'wineserver --kill || true; wineserver --wait; rm -rf "$work"' EXIT
step() { echo "Windows, at $SECONDS s: $*"; }
# Under Wine, Python cannot start with its output in a file.
windows() { wine "$@" 2>&1 | cat; }

mkdir "$WINEPREFIX"
wineserver --persistent
wineboot --init </dev/null >/dev/null 2>&1
windows winecfg -v win10 </dev/null
# cryptography takes its random bytes from a DLL that Wine 8 lacks. This one forwards the call.
printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng=advapi32.SystemFunction036\n' >"$work/prng.def"
ld -m i386pep --shared -e 0 -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" "$work/prng.def"

step "installing, in a folder with an accent"
app=$WINEPREFIX/drive_c/Zoë/Reguise user=$(echo "$WINEPREFIX"/drive_c/users/"$(id -un)")
shortcut="$user/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Reguise.lnk"
windows "$installer" /S '/D=C:\Zoë\Reguise' </dev/null
[[ -f $shortcut ]]
windows reg query 'HKCU\Environment' /v Path </dev/null | grep -a 'Reguise.bin' >/dev/null

step "the commands"
cat >"$work/reguise" <<END
#!/usr/bin/env bash
set -o pipefail
$(declare -p WINEPREFIX WINEDEBUG WINEDLLOVERRIDES LC_ALL DISPLAY XAUTHORITY)
wine "$app/bin/reguise.exe" "\$@" 2>&1 | cat
END
chmod +x "$work/reguise"
COMMANDS_ONLY=1 "$checkout/packaging/check_install.sh" "$work/reguise" </dev/null

step "a station in the credential store, the window and the kiosk"
export REGUISE_HOME='C:\Zoë\station'
photos=$checkout/resources/reguise_resources/samples/faces/s10
"$work/reguise" enroll Łukasz --face "$photos/0?.png" </dev/null
echo "the operator of the check" | "$work/reguise" passphrase
for command in window kiosk; do
    windows "$app/python/python.exe" -I "$here/opens.py" $command </dev/null
done
"$work/reguise" verify Łukasz --face "$photos/01.png" </dev/null
unset REGUISE_HOME

step "the tests"
python3 -m venv "$work/tools"
"$work/tools/bin/pip" install --quiet --disable-pip-version-check uv
# The installer leaves out the part of Qt that tests use.
UV_NATIVE_TLS=1 "$work/tools/bin/uv" pip install --quiet --python-platform windows --python-version 3.11 \
    --target "$work/site-packages" hypothesis pytest pytest-qt pytest-timeout pytest-xdist 'PySide6-Essentials<6.10'
# The tests expect no model to be installed until they ask for it.
[[ ! -d $app/python/models ]] || mv "$app/python/models" "$work"
cd "$checkout"
PYTHONPATH=Z:$work/site-packages PYTHONPYCACHEPREFIX='C:\bytecode' PYTHONDONTWRITEBYTECODE='' \
    REGUISE_TEST_MODELS=Z:$work/models REGUISE_TEST_NO_SKIPS='' \
    windows "$app/python/python.exe" -m pytest -p no:cacheprovider --numprocesses 2 -q -m "not sweep" "$@" </dev/null

step "uninstalling"
# With _?= the uninstaller runs where it is, so that it can be waited for, and cannot delete itself.
windows "$app/uninstall.exe" /S '_?=C:\Zoë\Reguise' </dev/null
[[ $(ls "$app") == uninstall.exe && ! -e $shortcut && -f $user/AppData/Local/reguise/station/store.db ]]
step "all is well"
