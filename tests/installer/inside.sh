#!/bin/bash
# On a provisioned box that has just booted for the first time, under the real systemd.
set -eu
export LC_ALL=C.UTF-8
trap 'journalctl --quiet -u posterboard -u posterboard-adopt -n 40' EXIT
prefix=posterboard/hall-a-12
login="-u operator -P $(cat /root/fleet/operator-password)"
# shellcheck disable=SC2086
await() { grep -q -m 1 "$2" <(mosquitto_sub $login -W 70 -t "$prefix/$1"); }
# shellcheck disable=SC2086
send() { mosquitto_pub $login -t $prefix/command -m "{\"id\": 1, \"command\": \"$1\"}"; }
show() { systemctl show --value -p "$1" posterboard; }
step() { echo "$*"; }

step "it took up its file, and NetworkManager reads the Wi-Fi"
[ ! -e /boot/posterboard-hall-a-12.toml ]
[ "$(nmcli -s -e no -g 802-11-wireless.ssid,802-11-wireless-security.psk c show posterboard)" = \
    "$(printf 'Café; 1\nback\\slash word')" ]

step "sound and pictures work under the hardening, as an unprivileged user"
await segment '"person":"p'
await status '"faults":\[\],"version"'
[ "$(stat -c %U "/proc/$(show MainPID)/status")" = posterboard ]
systemd-analyze security posterboard | tail -n 1
nsenter --mount --target "$(show MainPID)" runuser -u posterboard -- touch /etc/posterboard/trial

step "restart keeps the process, and the watchdog replaces one that hangs"
pid=$(show MainPID)
send restart
sleep 8
[ "$(show MainPID) $(show NRestarts) $(show ActiveState)" = "$pid 0 active" ]
kill -STOP "$pid"
await conversation power_cut
[ "$(show NRestarts)" = 1 ]

step "it takes a new model under the hardening, and root's commands leave it able to"
python3 -m http.server --bind 127.0.0.1 --directory /root/repo 8000 2>/dev/null >&2 &
publish() {
    posterboard models pack /root/checkout/models/default --version "$1" --out /root/bundle
    posterboard fleet publish /root/bundle --repo /root/repo --keys /root/keys
} >/dev/null 2>&1
publish 2
posterboard models update >/dev/null
await model/state '"running":2'
publish 3
send update
await model/state '"running":3'

step "an upgrade keeps the settings, the pause and the outbox"
systemctl stop mosquitto
touch /var/lib/posterboard/paused
before=$(cat /etc/posterboard/*; ls -i /var/lib/posterboard/*.sqlite)
old=$(readlink /opt/posterboard/current)
PIP_NO_INDEX=1 PIP_FIND_LINKS=/root/wheels /root/checkout/systemd/install.sh 2>&1 | tail -n 2
[ "$before" = "$(cat /etc/posterboard/*; ls -i /var/lib/posterboard/*.sqlite)" ]
[ ! -e "$old" ]
show StatusText | grep -q ^paused

step "an upgrade that fails changes nothing"
old=$(ls /opt/posterboard; show MainPID)
if PIP_NO_INDEX=1 /root/checkout/systemd/install.sh 2>/dev/null; then exit 1; fi
[ "$old" = "$(ls /opt/posterboard; show MainPID)" ]

step "a mistake in the settings shows in the status, and another user is sent to the service's"
[[ $(runuser -u nobody -- posterboard models status 2>&1) = *"sudo -u posterboard"* ]]
echo "[mqtt]" >>/etc/posterboard/board.toml
if systemctl restart posterboard 2>/dev/null; then exit 1; fi
show StatusText | grep -q "not valid TOML"

step "it uninstalls, twice over, and purges"
/root/checkout/systemd/install.sh --uninstall
[ "$(show ActiveState)" = inactive ]
[ ! -e /opt/posterboard ]
[ -e /var/lib/posterboard/outbox-hall-a-12.sqlite ]
/root/checkout/systemd/install.sh --uninstall --purge
if ls -d /etc/posterboard 2>/dev/null || id posterboard 2>/dev/null; then exit 1; fi
trap - EXIT
echo passed
