# host: units
# expect: cron.percent /etc/cron.d/export %F
echo '0 3 * * * root cp /etc/hosts /tmp/hosts-$(date +%F)' >/etc/cron.d/export
printf '%s\n' '0 3 * * * root cp /etc/hosts /tmp/hosts-$(date +\%F)' '0 4 * * * root wall%Backups are done.' >/etc/cron.d/export-right
