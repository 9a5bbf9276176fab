#!/usr/bin/env bash
# Make a Debian 12 system without Reguise, as root:  make_root.sh FOLDER
set -euo pipefail
packages=(
    systemd-sysv libpam-systemd dbus udev kmod initramfs-tools zstd linux-image-amd64 linux-headers-amd64 python3 sudo
    v4l2loopback-dkms openssh-server openssh-client lightdm lightdm-gtk-greeter xsecurelock xserver-xorg
    xserver-xorg-input-libinput xserver-xorg-video-fbdev x11-utils x11-xserver-utils x11-xkb-utils
)
# An archive that has stood for a while must still install.
mmdebstrap --variant=important --dpkgopt=force-unsafe-io --skip=cleanup/apt/lists \
    --aptopt='Acquire::Check-Valid-Until "false"' --aptopt='Acquire::Check-Date "false"' \
    --essential-hook='mkdir -p "$1/etc/initramfs-tools/conf.d"
        echo MODULES=list >"$1/etc/initramfs-tools/conf.d/guest"
        printf "%s\n" virtio_pci virtio_blk ext4 crc32c_generic >"$1/etc/initramfs-tools/modules"' \
    --dpkgopt=force-confold --include="${packages[*]}" bookworm "$1"
