#!/usr/bin/env bash
# Try an installed `reguise` as a new user would: outside the checkout, with an empty home and no keyring.
#   packaging/check_install.sh PROGRAM [PHOTO...]
# The photos are of one person, and the last one verifies. By default they are a sample person's.
set -euo pipefail
program=$(realpath "$1")
shift
(($#)) || set -- "$(dirname "$0")"/../resources/reguise_resources/samples/faces/s10/0[1-6].png
mapfile -t photos < <(realpath "$@")

home=$(mktemp -d)
trap 'rm -r "$home"' EXIT
cd "$home"
echo "a passphrase for the check" >passphrase
as_user=(env -i PATH=/usr/bin:/bin HOME="$home" REGUISE_PASSPHRASE_FILE="$home/passphrase")

"${as_user[@]}" "$program" demo
"${as_user[@]}" "$program" init --keys passphrase
"${as_user[@]}" "$program" enroll Ada --face "${photos[@]:0:${#photos[@]}-1}"
"${as_user[@]}" "$program" verify Ada --face "${photos[-1]}"
"${as_user[@]}" "$program" doctor
"${as_user[@]}" "$program" lab distances --plot plot.svg >/dev/null
# shellcheck disable=SC2016
"${as_user[@]}" xvfb-run --auto-servernum bash -ec '
    "$0" & trap "kill $! || true" EXIT
    timeout 60 xdotool search --sync --onlyvisible --name Reguise >/dev/null
    sleep 2; kill $!; trap - EXIT; wait $!' "$program"
echo "The window opened and closed."
