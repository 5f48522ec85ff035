# host: jobs
# expect: cron.ignored /etc/cron.d/purge-sessions
echo '*/10 * * * * root find /var/tmp -name "sess_*" -mmin +60 -delete' >/etc/cron.d/purge-sessions
chmod 664 /etc/cron.d/purge-sessions
