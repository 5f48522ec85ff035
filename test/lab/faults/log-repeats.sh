# host: containers
# image: full
# expect: log.repeats mailer.service 550
unit mailer "ExecStart=/bin/sh -c 'yes ERROR bad request: user was not found in relay, which said 550 | head -n 6; exec sleep 1d'"
start mailer
await logged mailer 'said 550$'
