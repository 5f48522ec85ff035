# host: docker
# image: full
# expect: container.restarting mailer SMTP_HOST
systemctl start docker
box docker
docker run -d --network none --name mailer --restart always box /bin/sh -c 'echo "mailer starting"; echo "panic: SMTP_HOST is not set" >&2; exit 2'
docker run --network none --name seed-data box /bin/sh -c 'echo seeded'
await sh -c '[ "$(docker inspect -f "{{.RestartCount}}" mailer)" -ge 4 ]'
