# host: databases
# image: full
# slow: yes
# expect: path.permission postgresql@15-main.service /var/lib/postgresql/15/main 0777
# so: invoices.service 5432
chmod 777 /var/lib/postgresql/15/main
unit invoices 'ExecStart=/usr/bin/psql -h 127.0.0.1 -c "select 1"'
fails postgresql@15-main
fails invoices
