# host: database
# image: full
# expect: disk.full /srv/pg /srv/pg/dumps
# so: postgresql
# Old dumps fill the volume, PostgreSQL cannot start, and neither can what needs it.
volume /srv/pg size=96m,mode=755
cp -a /var/lib/postgresql/15/main /srv/pg/data
sed -i "s|^data_directory.*|data_directory = '/srv/pg/data'|" /etc/postgresql/15/main/postgresql.conf
mkdir /srv/pg/dumps
for day in 01 02 03 04 05 06 07 08; do head -c 9M /dev/zero >"/srv/pg/dumps/nightly-$day.sql" 2>/dev/null || :; done
start postgresql
await failed postgresql@15-main
unit timesheets User=postgres 'ExecStart=/usr/bin/psql -h 127.0.0.1 -c "select 1"'
fails timesheets
