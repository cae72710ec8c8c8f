#!/usr/bin/env bash
# Replacing a running proactor-serve, on every backend.
# shellcheck source=tests/tools/serve/common.sh
source "$(dirname "$0")/common.sh"

test_loses_no_request_across_twenty_servers() {
    needs python3 proactor-serve
    echo kept >site/file
    python3 "$source_dir/tests/tools/serve/handover.py" 20 proactor-serve --threads 2 site
}

run_case "$@"
