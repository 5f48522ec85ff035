# host: healthy-containers
# image: full
# slow: yes
# A proxy before a container, with a private port and an unused one; a replaced container, finished jobs, and one slow to stop.
start docker
box docker
box podman
serve='mkdir /w; echo ok >/w/index.html; (exec -a httpd sh -p 127.0.0.1:9090 -h /w); exec -a httpd sh -f -p 8080 -h /w'
docker run -d --name web-old -p 127.0.0.1:8140:8080 box sh -c "$serve"
docker stop -t 0 web-old
docker run -d --name web --restart unless-stopped -m 64m -p 127.0.0.1:8140:8080 -p 8141:8443 --health-cmd true --health-interval 3s box sh -c "$serve"
docker run --name migrate --network none box sh -c 'echo 0 errors'
docker create --name standby box sh
podman run -d --name worker --network none box sh -c 'while sleep 1; do echo "ERROR job 7 will be retried"; done'
echo 'server { listen 8142; location / { proxy_pass http://127.0.0.1:8140; } }' >/etc/nginx/conf.d/web.conf
systemctl restart nginx
await curl -f localhost:8142
unit visitors 'ExecStart=/bin/sh -c "while sleep 0.3; do curl -s localhost:8142/ localhost:8142/nowhere; done"' StandardOutput=null
start visitors
sleep 3
