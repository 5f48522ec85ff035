# host: focus
# ask: --path /srv/private/notes/today
# expect: focus.path /srv/private/notes 0700 exist
mkdir -p /srv/private/notes
chmod 700 /srv/private
