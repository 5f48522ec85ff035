# host: containers
# image: full
# expect: container.failed importer podman schema
box podman
! podman run --network none --name importer box sh -c 'echo "ERROR schema version 7 is unknown"; exit 2' >/dev/null 2>&1
