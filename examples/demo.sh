#!/bin/sh
# Runs each job on its example. `make demo` calls this from the project's folder.
set -e

show() {
    printf '\n$ uniques %s\n' "$*"
    uniques "$@"
}

show uv examples/track.log
show product-kinds examples/products.txt
show distinct-users examples/Comments.xml
show user-count examples/Comments.xml
show comments-per-user examples/Comments.xml
show dedup examples/visits
show filter-count examples/citations.txt
show count examples/orders.csv --id customer --by city --time ordered --every month --totals
show distinct examples/access.log --format access-log --id path --where 'status >= 400'
show dedup examples/orders.csv --key order --keep latest:ordered
show count examples/shop/orders.csv @examples/shop/daily.args
show sessions examples/events.csv --id user --time time --every day
show describe examples/orders.csv
show count examples/members --column 'mail=lower(mail)' --id mail
show funnel examples/events.csv --id user --time time --step "event = 'view'" --step "event = 'order'"

# On a second run, the store skips the file that it knows.
show load build/demo/site examples/access.log --format access-log --id client --by path,status
show query build/demo/site --every day --new
show report build/demo/site -o build/demo/report.html --overwrite
printf '\nOpen build/demo/report.html in a browser.\n'
