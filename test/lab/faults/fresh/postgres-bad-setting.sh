# host: stores
# image: full
# expect: unit.config tuning.conf
printf 'work_mem = 16MB\nshared_buffers = 2 gigs\n' >/etc/postgresql/15/main/conf.d/tuning.conf
start postgresql
await failed postgresql@15-main
