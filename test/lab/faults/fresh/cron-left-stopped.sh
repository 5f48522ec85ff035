# host: processes
# expect: process.stopped cron
systemctl kill --kill-whom=main -s STOP cron
