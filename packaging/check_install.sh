#!/usr/bin/env bash
# Try an installed `reguise` as a new user would: outside the checkout, with an empty home and no keyring.
#   packaging/check_install.sh PROGRAM [PHOTO...]
# The photos are of one person, and the last one verifies. By default they are a sample person's.
# MODELS may name a folder to import models from. COMMANDS_ONLY=1 opens no window.
set -euo pipefail
program=$(realpath "$1")
shift
samples=$(realpath "$(dirname "$0")/../resources/reguise_resources/samples")
released=$(realpath "$(dirname "$0")/../tests/storage")
models=${MODELS:+$(realpath "$MODELS")}
(($#)) || set -- "$samples"/faces/s10/0[1-6].png
mapfile -t photos < <(realpath "$@")

home=$(mktemp -d)
trap 'rm -r "$home"' EXIT
cd "$home"
echo "a passphrase for the check" >passphrase
as_user=(env -i PATH=/usr/bin:/bin HOME="$home" REGUISE_PASSPHRASE_FILE="$home/passphrase")

"${as_user[@]}" "$program" demo
"${as_user[@]}" "$program" init --keys passphrase
[[ -z $models ]] || "${as_user[@]}" "$program" models import "$models"
"${as_user[@]}" "$program" enroll Ada --face "${photos[@]:0:${#photos[@]}-1}"
"${as_user[@]}" "$program" verify Ada --face "${photos[-1]}"
speakers=("$samples"/voices/*/)
sounds=("${speakers[0]}"*.opus)
"${as_user[@]}" "$program" enroll Ada --voice "${sounds[@]:0:${#sounds[@]}-1}"
"${as_user[@]}" "$program" verify Ada --voice "${sounds[-1]}"
echo "the operator of the check" | "${as_user[@]}" "$program" passphrase
"${as_user[@]}" "$program" doctor
"${as_user[@]}" "$program" lab distances --plot plot.svg >/dev/null

# A station and a backup that each release wrote.
echo "the vault's passphrase" >old-passphrase
for release in "$released"/format-*; do
    rm -rf old restored
    cp -r "$release/station" old
    for folder in old restored; do
        in_folder=("${as_user[@]}" REGUISE_HOME="$home/$folder" REGUISE_PASSPHRASE_FILE="$home/old-passphrase" "$program")
        [[ $folder == old ]] || echo "the vault's passphrase" | "${in_folder[@]}" restore "$release/station.backup" --keys passphrase
        echo 482913 | "${in_folder[@]}" verify face-builtin --pin --face "$samples"/faces/s10/06.png
        echo 482913 | "${in_folder[@]}" verify voice-builtin --pin --voice "${sounds[5]}"
    done
done

[[ -z ${COMMANDS_ONLY:-} ]] || exit 0
show() {
    # shellcheck disable=SC2016
    "${as_user[@]}" xvfb-run --auto-servernum bash -ec '
        "$@" & trap "kill $! || true" EXIT
        timeout 60 xdotool search --sync --onlyvisible --name Reguise >/dev/null
        sleep 2; kill $!; trap - EXIT; wait $!' show "$program" "$@"
}
show
show kiosk
echo "The window and the kiosk opened and closed."
