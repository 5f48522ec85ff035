# host: focus
# ask: --unit nginx
# expect: focus.unit nginx.service running 0.0.0.0:80
