#!/bin/sh
set -e
[ "$1" = configure ] || exit 0

adduser --quiet --system --group --home /var/lib/belfry --no-create-home belfry
install -d -m 0700 -o belfry -g belfry /var/lib/belfry

if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  systemctl try-restart belfry
fi
if [ -z "$2" ]; then
  echo "Start Belfry with: systemctl enable --now belfry"
  echo "Its set-up link is then in: journalctl -u belfry"
fi
