# Finds the commit that brought an issue. This chooses the commits, and step.sh tests one.
#
# Each commit that may be the culprit has a weight, for how likely it is. A step tests the commit that comes nearest to
# halving the weight that is left, of these: git bisect's choice, the suspects and their parents. The first suspect
# outweighs all other commits together, so it is cut off from both sides at once, the larger side first:
#
#     60 commits, and 23 is the suspect    the culprit is 23     it is 10              it is 50
#     first step                           23 hits               23 hits               23 is clean
#     second step                          22 is clean: found    22 hits: 22 are left  41 is clean: 19 are left
#
# At most half the commits are left after those two steps, so a wrong guess has cost one build at most.

# What the first three suspects weigh, as multiples of the whole range. Any other commit weighs 1.
SUSPECT_WEIGHTS='1.5 0.25 0.0625'
# A command that has not hit the issue yet may fail at every commit. After this many skips, it must show that it can hit.
SKIPS_WITHOUT_HIT=3

plan() { sed -n "s/^$1: //p" "$scratch/plan"; }
# The server's names are labels that anybody with a token has chosen.
planned_commits() { plan "$1" | grep -Ex '[0-9a-f]{7,64}'; }
describe() { in_copy -c log.showSignature=false log -1 --format='%h %s (%an)' "$1"; }
describe_step() { echo "$(result_of "$1"): $(describe "$1"): $(reason_of "$1")"; }
parents_of() { in_copy cat-file commit "$1" | sed -n '/^$/q; s/^parent //p'; }

start_bisect() {
    request "issues/$issue/bisects" "$(parameter branch "$branch" runs "$min_runs")" --request POST
    if [ "$status" != 201 ] || ! grep -q '^Bisect: ' "$scratch/reply"; then
        explain_failure "the bisect was not started"
        exit 3
    fi
    mv "$scratch/reply" "$scratch/plan"
    bisect=$(plan Bisect) min_runs=$(plan Runs)
    test=${test:-$(plan Test)} tool=${tool:-$(plan Tool)} config=${config:-$(plan Config)}
    if [ -n "$good" ]; then good=$(full_name "$good"); else good=$(planned_commits 'Last clean'); fi
    if [ -n "$bad" ]; then bad=$(full_name "$bad"); else bad=$(planned_commits 'First bad'); fi
    [ -n "$bad" ] || die "the first report of issue $issue names no commit; give one that has it as --bad"
    [ -n "$good" ] || die "issue $issue has no last clean commit; give one that lacks it as --good"
}

# The command runs in the copy, in the same folder of it as we are in, and must not be led back to the checkout.
enter_copy() {
    copy_root=$scratch/copy
    folder_in_copy=$copy_root/$(in_checkout rev-parse --show-prefix)
    git_variables=$(git rev-parse --local-env-vars | grep -v CONFIG | tr '\n' ' ')
    eval "unset $git_variables"
    # Without the address, a "ci.sh run" in the command reports nothing.
    before_command "unset WARPWATCH_URL $git_variables"
    export_to_command PWD "${folder_in_copy%/}"
    [ -z "${GITHUB_WORKSPACE-}" ] || export_to_command GITHUB_WORKSPACE "$copy_root"
    [ -z "${CI_PROJECT_DIR-}" ] || export_to_command CI_PROJECT_DIR "$copy_root"
    borrow_repository "$checkout_root" "$copy_root" || die "cannot make a copy of the checkout in $scratch"
    source=$copy_root
    fetch_history "$good" "$bad" || die "this clone lacks the commits from $good to $bad, and could not fetch them"
    # After a force-push, or for a pull request, the clean commit is on another line of history.
    bad=$(full_name "$bad") good=$(in_copy merge-base "$good" "$bad")
}

# Writes $scratch/candidates: the commits that may still be the culprit, each before its parents. $scratch/ends has the
# commits just below them. A later hit can change an earlier step's result, so both are made anew each time.
# A commit that was not hit counts as clean here: the culprit's parents are held to it in the end.
list_candidates() {
    # shellcheck disable=SC2046
    in_copy rev-list --topo-order --boundary "$bad" --not "$good" $(steps_with clean waiting again) >"$scratch/range"
    grep -v '^-' "$scratch/range" >"$scratch/candidates"
    sed -n 's/^-//p' "$scratch/range" >"$scratch/ends"
}

# Prints those of its arguments that are still to be tested.
untested() {
    for candidate; do
        case $(result_of "$candidate") in '' | again) echo "$candidate" ;; esac
    done
}

# Prints the commit that is best to test if all weigh the same. A skipped commit's neighbours are often broken too,
# so while one is left, that is the middle of the longest stretch between skipped ones and $bad, which comes first.
# shellcheck disable=SC2046
choose_unweighted() {
    if steps_with skipped | grep -Fx -f "$scratch/candidates" >"$scratch/skipped"; then
        awk 'NR == FNR { skipped[$1]; next }
            { commit[FNR] = $1; stretch++ }
            FNR == 1 || ($1 in skipped) { stretch = 0 }
            stretch > longest { longest = stretch; middle = FNR - int(stretch / 2) }
            END { print commit[middle] }' "$scratch/skipped" "$scratch/candidates"
    else
        in_copy rev-list --bisect "$bad" --not $(cat "$scratch/ends")
    fi
}

# Prints the weight of the candidates that a hit at this commit would leave.
weight_upto() {
    # shellcheck disable=SC2046
    in_copy rev-list "$1" --not $(cat "$scratch/ends") |
        awk -v suspects="$suspects" -v weights="$SUSPECT_WEIGHTS" -v range="$range_size" '
            BEGIN {
                split(weights, weight)
                for (n = split(suspects, suspect); n; n--) extra[suspect[n]] = weight[n] * range
            }
            { sum += 1 + extra[$1] }
            END { printf "%d\n", sum }'
}

list_choices() {
    for suspect in $suspects; do parents_of "$suspect" && echo "$suspect"; done
    choose_unweighted
}

# Fails if no choice would leave fewer candidates.
# shellcheck disable=SC2046
choose_by_weight() {
    total=$(weight_upto "$bad") best='' best_side=0
    for choice in $(untested $(list_choices | grep -Fx -f "$scratch/candidates")); do
        below=$(weight_upto "$choice")
        lighter_side=$((below < total - below ? below : total - below))
        [ "$lighter_side" -le "$best_side" ] || best=$choice best_side=$lighter_side
    done
    [ -n "$best" ] && echo "$best"
}

# Prints the next commit to test, if there is one.
# shellcheck disable=SC2046
choose_commit() {
    if [ "$(result_of "$bad")" = hit ]; then
        choose_by_weight || untested $(parents_of "$bad") | head -n 1
    elif [ "$(steps_with skipped | wc -l)" -ge "$SKIPS_WITHOUT_HIT" ] || ! choose_by_weight; then
        untested "$bad"
    fi
}

has_clean_parents() {
    for parent in $(parents_of "$bad"); do [ "$(result_of "$parent")" = clean ] || return; done
}

name_culprit() {
    query=$(parameter commit "$bad")
    for parent in $(parents_of "$bad"); do query=$query$(parameter parent "$parent"); done
    request "bisects/$bisect/culprit" "$query" --request POST
    echo "Culprit of issue $issue, after $builds builds: $(describe "$bad")" | show
    if [ "$status" != 200 ] || ! grep -q '^Culprit: ' "$scratch/reply"; then
        explain_failure "the culprit was not recorded"
        exit 3
    fi
    sed -n 's/^Issue: /Recorded on /p' "$scratch/reply" | show
}

explain_no_culprit() {
    if [ "$(result_of "$bad")" != hit ]; then
        echo "No culprit: this command did not hit issue $issue at $(describe "$bad"), which is known to have it."
        echo "Check the command and the toolkit, or give --runs if it hits only now and then."
    elif [ ! -s "$scratch/candidates" ]; then
        echo "No culprit: issue $issue is there already at $(describe "$bad"), which was taken to be clean."
        echo "A toolkit or machine may have brought it, or it is older: give an earlier commit as --good."
        echo "A command that names files of your checkout by their full path tests the same code at every commit."
    else
        echo "No culprit, since some commits could not be tested. After $builds builds, these remain:"
        # shellcheck disable=SC2046
        { cat "$scratch/candidates" && steps_with skipped | grep -Fx -f "$scratch/ends"; } | while read -r candidate; do
            echo "  $(describe "$candidate"): $(reason_of "$candidate")"
        done
    fi
}

bisect_command() {
    checkout_root=$(in_checkout rev-parse --show-toplevel) || die "bisect needs a git checkout in $source"
    start_bisect
    enter_copy
    prepare_steps "$@"
    list_candidates
    [ -s "$scratch/candidates" ] || die "the clean commit is not older than $bad, so no commit can have brought the issue"
    range_size=$(($(wc -l <"$scratch/candidates"))) tested=''
    suspects=$(planned_commits Suspect | grep -Fx -f "$scratch/candidates" | tr '\n' ' ')
    say "bisecting issue $issue among $range_size commits, in a copy of the checkout"
    while [ -s "$scratch/candidates" ] && commit=$(choose_commit) && [ -n "$commit" ]; do
        test_commit "$@"
        say "$(describe_step "$commit")"
        tested="$tested $commit"
        [ "$(result_of "$commit")" != hit ] || bad=$commit
        list_candidates
    done
    # The builds' and the command's output has come between the steps, and a later step may have settled an earlier one.
    { printf '\nSteps:\n' && for commit in $tested; do echo "  $(describe_step "$commit")"; done; } | show
    if [ "$(result_of "$bad")" = hit ] && [ -s "$scratch/candidates" ] && has_clean_parents; then
        name_culprit
    else
        explain_no_culprit | show
        exit 2
    fi
}
