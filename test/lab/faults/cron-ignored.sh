# host: units
# expect: cron.ignored /etc/cron.d/backup.cron name
# expect: cron.ignored /etc/cron.d/purge 0666
# expect: cron.ignored /etc/cron.d/digest break
# expect: cron.ignored /etc/cron.daily/vacuum executable
for name in backup.cron purge old.dpkg-old; do echo '0 3 * * * root true' >/etc/cron.d/$name; done
chmod 666 /etc/cron.d/purge
printf '0 3 * * * root true' >/etc/cron.d/digest
echo '#!/bin/sh' >/etc/cron.daily/vacuum
