# host: network
# expect: port.wrong_address 127.0.0.1:8103 search.service
# so: indexer.service failed 8103
unit search 'ExecStart=/usr/bin/socat TCP-LISTEN:8103,bind=127.0.0.1,fork OPEN:/dev/null'
unit indexer "ExecStart=/usr/bin/curl -sS http://$(hostname -I | cut -d' ' -f1):8103/"
start search
await listening 8103
fails indexer
