#!/usr/bin/env bash
# apt-install.sh PACKAGE...: installs them, as root. The tests start servers of their own, so a system service
# that arrives with these packages is left stopped and disabled. One that was there before is not touched.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

arriving=()
for service in nginx pgbouncer postgresql prometheus; do
  [[ -e /etc/init.d/$service ]] || arriving+=("$service")
done

# Packages ask this program before they start a service. An administrator's own takes precedence.
policy=/usr/sbin/policy-rc.d
mark="# Only while Taskwell's ./dev installs packages."
if [[ ! -e $policy ]]; then
  cat >$policy <<END
#!/bin/sh
$mark
for word; do
  case " ${arriving[*]} " in *" \${word%.service} "*) exit 101 ;; esac
done
END
  chmod 755 $policy
fi

finish() {
  if grep -qsFx "$mark" $policy; then rm $policy; fi
  for service in "${arriving[@]}"; do
    [[ -e /etc/init.d/$service ]] || continue
    update-rc.d "$service" disable
    if [[ -d /run/systemd/system ]]; then systemctl stop "$service"; fi
    echo "The system's $service service is disabled; the tests do not use it." >&2
  done
}
trap finish EXIT

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
