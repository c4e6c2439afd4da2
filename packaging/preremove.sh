#!/bin/sh
# The data in /var/lib/belfry stays, even on purge.
set -e
if [ "$1" = remove ] && [ -d /run/systemd/system ]; then
  systemctl disable --now belfry
fi
