# host: apps
# expect: unit.failed reports.service openpyxl /srv/reports/current releases/42
mkdir -p /srv/reports/releases/42
echo 'import openpyxl' >/srv/reports/releases/42/main.py
ln -s releases/42 /srv/reports/current
unit reports 'ExecStart=/usr/bin/python3 /srv/reports/current/main.py'
fails reports
