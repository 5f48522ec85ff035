# host: containers
# image: full
# expect: container.restarting checkout PAYMENT_URL
# expect: container.unhealthy storefront replica lags
# expect: container.killed resizer memory 16
# expect: container.port thumbs 8090 127.0.0.1:8080 loopback
start docker
box docker
run() { docker run -d --network none "$@" >/dev/null; }
run --name checkout --restart always box sh -c 'echo "fatal: PAYMENT_URL is not set" >&2; exit 3'
run --name storefront --health-cmd 'echo replica lags; exit 1' --health-interval 500ms --health-retries 1 box sh -c 'sleep 9999'
run --name resizer -m 16m --memory-swap 16m box sh -c 'x=x; while :; do x=$x$x; done'
run --name fine box sh -c 'sleep 9999'
run --name finished box sh -c true
docker run -d --name thumbs -p 127.0.0.1:8090:8080 box sh -c 'exec -a httpd sh -f -p 127.0.0.1:8080' >/dev/null
shows() { docker inspect -f "$2" "$1" | grep -x "$3"; }
await shows checkout '{{ge .RestartCount 2}}' true
await shows storefront '{{.State.Health.Status}}' unhealthy
await shows resizer '{{.State.Status}}' exited
