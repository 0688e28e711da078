#!/bin/sh
# Makes this Debian, Ubuntu or Raspberry Pi OS a posterboard box, from the checkout that holds it.
#
#   install.sh                      installs, or upgrades and keeps the settings and the outbox
#   install.sh --uninstall          removes the software, and keeps those
#   install.sh --uninstall --purge  removes them too
set -eu
umask 022

HERE=$(dirname "$(readlink -f "$0")")
CHECKOUT=$(dirname "$HERE")
HOME_FOLDER=/opt/posterboard
SETTINGS=/etc/posterboard
STATE=/var/lib/posterboard
COMMAND=/usr/local/bin/posterboard
RULES=60-posterboard.rules
UNITS="posterboard-adopt.service posterboard.service"
PACKAGES="ca-certificates python3 python3-venv python3-dev gcc libc6-dev libasound2-dev alsa-utils
    libgl1 libegl1 libgles2 libglib2.0-0 libseccomp2 libusb-1.0-0 tzdata udev"

say() { echo "install.sh: $*" >&2; }
refuse() { say "$@"; exit 2; }
# Not so in a chroot, where an image is being prepared.
is_booted() { [ -d /run/systemd/system ] && ! systemd-detect-virt --quiet --chroot; }
has() { dpkg-query -W -f='${Status} ${Provides}\n' | grep -q "^install ok installed.* $1"; }

install_packages() {
    # shellcheck disable=SC2086
    set -- $PACKAGES
    has time-daemon || set -- "$@" systemd-timesyncd
    # fleet adopt sets up Wi-Fi through NetworkManager.
    for radio in /sys/class/net/*/wireless; do
        [ ! -e "$radio" ] || set -- "$@" network-manager wpasupplicant
    done
    apt-get -qq -o DPkg::Lock::Timeout=300 update || say "going on with the old package lists"
    DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300 \
        install --no-install-recommends --no-upgrade "$@" >/dev/null
    /usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        refuse "this system's Python is too old; use Debian 12, Ubuntu 24.04 or later"
}

# Beside the running version, which stays as it is unless the new one works.
install_software() {
    mkdir -p "$HOME_FOLDER"
    release=$(mktemp -d "$HOME_FOLDER/release-XXXXXX")
    trap 'rm -rf "$release"' EXIT
    trap 'exit 1' HUP INT TERM
    chmod 755 "$release"
    /usr/bin/python3 -m venv "$release"
    set -- "$release/bin/pip" install --quiet --no-cache-dir --use-pep517 \
        --constraint "$CHECKOUT/constraints.txt"
    "$@" "${CHECKOUT}[box]" || refuse "pip failed, so nothing was changed; check the network"
    if ! "$@" --only-binary :all: pyrealsense2 2>/dev/null; then
        ! "$HOME_FOLDER/current/bin/pip" show --quiet pyrealsense2 2>/dev/null ||
            refuse "pip failed on pyrealsense2, so nothing was changed; check the network"
        say "pip has no pyrealsense2 for this system, so only webcams will work"
    fi
    "$release/bin/python" -P -c '
import edge.appliance.devices, edge.appliance.service, edge.updates.bundle
edge.updates.bundle.load_bundle()' || refuse "the new version does not run, so nothing was changed"
    sync
    trap - EXIT
    ln -sfn "$release" "$HOME_FOLDER/next"
    mv -T "$HOME_FOLDER/next" "$HOME_FOLDER/current"
    ln -sfn "$HOME_FOLDER/current/bin/posterboard" "$COMMAND"
    "$COMMAND" models fetch face >/dev/null || say "until then, the box works by sound alone"
}

install_settings() {
    printf 'g input\nu posterboard - "posterboard" %s\n' "$STATE" | systemd-sysusers - 2>/dev/null
    install -d -m 2775 -g posterboard "$SETTINGS"
    install -d -m 750 -o posterboard -g posterboard "$STATE"
    if [ ! -e "$SETTINGS/board.toml" ]; then
        offer=$("$HOME_FOLDER/current/bin/python" -P -c '
from edge.doctor.discover import offered_config
print(offered_config(otherwise="respeaker-usb"))')
        echo "$offer" >"$SETTINGS/board.toml"
    fi
}

install_service() {
    install -D -m 644 -t /etc/udev/rules.d "$HERE/$RULES"
    for unit in $UNITS; do
        install -D -m 644 -t /etc/systemd/system "$HERE/$unit"
        systemctl --quiet enable "$unit"
    done
    is_started=true
    if is_booted; then
        { udevadm control --reload && udevadm trigger --subsystem-match=usb; } 2>/dev/null || true
        systemctl daemon-reload
        systemctl start posterboard-adopt || say "see: journalctl -u posterboard-adopt"
        systemctl restart posterboard || is_started=false
    fi
    for old in "$HOME_FOLDER"/release-*; do
        [ "$old" = "$release" ] || rm -rf "$old"
    done
    sync
    $is_started || refuse "it is installed, but does not start; see: journalctl -u posterboard"
    say "done; the settings are in $SETTINGS/board.toml, and systemctl status posterboard tells how it is"
}

uninstall() {
    for unit in $UNITS; do
        if [ -e "/etc/systemd/system/$unit" ]; then
            ! is_booted || systemctl stop "$unit"
            systemctl --quiet disable "$unit"
        fi
        rm -f "/etc/systemd/system/$unit"
    done
    ! is_booted || systemctl daemon-reload
    # Only what was installed, in case the checkout lies there too.
    rm -rf "/etc/udev/rules.d/$RULES" "$COMMAND" "$HOME_FOLDER"/release-* "$HOME_FOLDER/current"
    rmdir "$HOME_FOLDER" 2>/dev/null || true
}

purge() {
    rm -rf "$SETTINGS" "$STATE" /usr/local/share/posterboard \
        /etc/NetworkManager/system-connections/posterboard.nmconnection
    ! id posterboard >/dev/null 2>&1 || userdel posterboard
}

case "$*" in
"" | --uninstall | "--uninstall --purge") ;;
--help | -h) sed -n '2,6s/^# \?//p' "$0" && exit ;;
*) refuse "give no option, --uninstall, or --uninstall --purge" ;;
esac
[ "$(id -u)" = 0 ] || refuse "run it as root: sudo $0 $*"
if ! command -v apt-get >/dev/null || ! command -v systemctl >/dev/null; then
    refuse "it needs Debian, Ubuntu or Raspberry Pi OS, with systemd"
fi
exec 9>/run/posterboard-install.lock
flock --nonblock 9 || refuse "another installer is at work; wait for it"

case "$*" in
"")
    case $(dpkg --print-architecture) in
    amd64 | arm64) ;;
    *) refuse "it needs a 64-bit system; write the 64-bit image to the card" ;;
    esac
    say "installing system packages"
    install_packages
    say "installing the program, which takes some minutes on a small board"
    install_software
    install_settings
    install_service
    ;;
--uninstall)
    uninstall
    say "removed; $SETTINGS and $STATE are kept"
    ;;
*)
    uninstall
    purge
    say "removed, with the settings and the outbox"
    ;;
esac
