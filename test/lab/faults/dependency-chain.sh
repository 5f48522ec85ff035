# host: units
# expect: unit.failed vault-unseal.service quorum
# so: accounts.service requires vault-unseal.service
# so: storefront.service requires accounts.service
unit vault-unseal Type=oneshot 'ExecStart=/bin/sh -c "echo error: no quorum; exit 2"'
unit accounts 'ExecStart=/bin/sleep 1d' '[Unit]' Requires=vault-unseal.service After=vault-unseal.service
unit storefront 'ExecStart=/bin/sleep 1d' '[Unit]' Requires=accounts.service After=accounts.service
start storefront
