# host: units
# expect: path.permission www-data /var/www/html/price.html 0600
echo 1 >/var/www/html/price.html
chmod 600 /var/www/html/price.html
curl -s localhost/price.html
