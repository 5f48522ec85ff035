# host: docker
# image: full
# expect: container.unhealthy search-index
systemctl start docker
await docker image inspect box
docker run -d --network none --name search-index --health-interval 2s --health-retries 2 \
	--health-cmd 'echo "cluster status red: 3 shards unassigned"; exit 1' box /bin/sh -c 'sleep 100000'
await sh -c 'docker ps | grep unhealthy'
