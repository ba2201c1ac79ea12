#!/bin/bash
# Runs cmocka programs and *.test.mjs files, shows the output of those that fail, and ends with the totals.
set -u
export G_SLICE=always-malloc WARPWATCH_CHECK_PLANS=1 CMOCKA_MESSAGE_OUTPUT=TAP

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

run_one() {
    local output status passed failed start=$SECONDS
    case $1 in
    *.mjs) output=$(timeout 600 node --test-reporter=tap "$1" 2>&1) ;;
    *) output=$(timeout 600 "$1" 2>&1) ;;
    esac
    status=$?
    passed=$(grep -E '^ *ok [0-9]' <<<"$output" | grep -vc '# SKIP')
    failed=$(grep -cE '^ *not ok [0-9]' <<<"$output")
    # A crash, or a leak found at exit, fails a program whose tests all said ok.
    if ((failed == 0 && (status != 0 || passed == 0))); then failed=1; fi
    if ((failed)); then
        printf '%s\nFAIL %s\n' "$output" "$1"
    else
        printf 'ok   %s (%d, %d s)\n' "$1" "$passed" $((SECONDS - start))
    fi
    grep -E '^ *ok [0-9].* # SKIP' <<<"$output" | sed 's/.* # SKIP *//' >>"$results/skipped"
    echo "$passed $failed" >>"$results/counts"
}

# One more than there are processors, because some tests mostly wait.
for test; do
    while (($(jobs -rp | wc -l) > $(nproc))); do wait -n; done
    run_one "$test" &
done
wait
sort "$results/skipped" | uniq -c | sed -E 's/^ *([0-9]+) /\1 skipped: /'
awk '{ passed += $1; failed += $2 } END { print passed " passed, " failed " failed"; exit failed > 0 }' "$results/counts"
