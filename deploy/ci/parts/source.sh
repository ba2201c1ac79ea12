# Sends the source files that a report's stacks name. A log only ever selects among the names that git lists, so
# whatever it says, no other file is read.

# Parts the reply: what follows $1 on the lines that start with it goes to the file $2, all else to $scratch/report.
take_from_reply() {
    lead=$1 taken=$2 LC_ALL=C awk '
        BEGIN { printf "" >ENVIRON["taken"] }
        index($0, ENVIRON["lead"]) == 1 { print substr($0, length(ENVIRON["lead"]) + 1) >ENVIRON["taken"]; next }
        { print }' "$scratch/reply" >"$scratch/report"
}

in_root() { git -C "$source_root" -c core.quotePath=false "$@" 2>/dev/null; }

# Keeps the plain files that have a wanted name. git quotes a path that holds a control character, " or \.
keep_wanted() {
    LC_ALL=C grep -F -f "$scratch/wanted" | wanted=$scratch/wanted LC_ALL=C awk -F '\t' '
        BEGIN { while ((getline name <ENVIRON["wanted"]) > 0) is_wanted[name] = 1 }
        /^100/ && $2 !~ /^"/ && !seen[$2]++ && names[split($2, names, "/")] in is_wanted'
}

# Whether this path of the working tree is a file, and no symbolic link leads to it.
is_plain_file() {
    step=$1
    while [ ! -L "$source_root/$step" ]; do
        case $step in
        */*) step=${step%/*} ;;
        *) [ -f "$source_root/$1" ] && [ -r "$source_root/$1" ]; return ;;
        esac
    done
    return 1
}

# These print a mode, a blob id, a tab and a path for each wanted file.
list_commit() { in_root ls-tree -r "$source_version^{commit}" | keep_wanted | sed 's/^[0-7]* blob/100644/'; }
list_working_tree() {
    in_root ls-files --stage | keep_wanted | while IFS= read -r entry; do
        ! is_plain_file "${entry#*	}" || printf '%s\n' "${entry#*	}"
    done >"$scratch/paths"
    in_root hash-object --no-filters --stdin-paths <"$scratch/paths" >"$scratch/ids" &&
        paste "$scratch/ids" "$scratch/paths" | sed 's/^/100644 /'
}

# The paths of all tracked files show the server which files are gone. Only some of them would mislead it.
list_paths() {
    if [ "$source_version" = working-tree ]; then
        in_root ls-files
    else
        in_root ls-tree -r --name-only "$source_version^{commit}"
    fi >"$scratch/tracked" || : >"$scratch/tracked"
    [ $(($(wc -c <"$scratch/tracked"))) -le 8000000 ] || : >"$scratch/tracked"
}

# copy_version BLOB PATH
copy_version() {
    if [ "$source_version" = working-tree ]; then
        is_plain_file "$2" && cat -- "$source_root/$2"
    else
        in_root cat-file blob "$1"
    fi
}

# post_source [CURL_OPTION...] leaves in $scratch/missing what the server still lacks.
post_source() {
    request "reports/$source_report/source" '' --form "list=@\"$scratch/list\"" \
        --form "paths=@\"$scratch/tracked\"" "$@"
    if [ "$status" != 200 ] || ! grep -q '^Report: ' "$scratch/reply"; then
        explain_failure "the source was not stored"
        return 1
    fi
    take_from_reply 'Source missing: ' "$scratch/missing"
}

# post_missing_files POSTER. The server takes files of 1 MiB, and 16 MiB in a request, paths included.
post_missing_files() {
    poster=$1
    shift
    mv "$scratch/missing" "$scratch/to-send"
    rm -rf "$scratch/blobs" && mkdir "$scratch/blobs" || return
    batch_size=0
    while IFS= read -r missing <&3; do
        # The server may only choose among the files that were offered.
        blob=${missing%% *} path=${missing#* }
        if ! grep -Fqx -e "100644 $blob	$path" "$scratch/list" || [ -e "$scratch/blobs/$blob" ] ||
            ! copy_version "$blob" "$path" >"$scratch/blobs/$blob"; then continue; fi
        size=$(($(wc -c <"$scratch/blobs/$blob")))
        if [ "$size" -gt 1048576 ]; then
            say "$path is not sent, because it is larger than 1 MiB"
            continue
        fi
        set -- "$@" --form "file=@\"$scratch/blobs/$blob\""
        batch_size=$((batch_size + size))
        [ "$batch_size" -gt 7000000 ] || continue
        "$poster" "$@" || return
        set -- && batch_size=0
    done 3<"$scratch/to-send"
    [ $# -eq 0 ] || "$poster" "$@"
}

# offer_files POSTER lists the files in $scratch/wanted, and sends those that the server lacks.
offer_files() {
    if [ "$source_version" = working-tree ]; then list_working_tree; else list_commit; fi >"$scratch/list"
    [ -s "$scratch/list" ] && "$1" && { [ ! -s "$scratch/missing" ] || post_missing_files "$1"; }
}

# offer_source VERSION POSTER, where POSTER is post_source or a function like it. For a new bug, the server then asks for
# what tells a move from a copy: the file that it seems to have left, and the paths.
offer_source() {
    source_version=$1
    source_root=$(in_checkout rev-parse --show-toplevel) || return 0
    : >"$scratch/tracked"
    offer_files "$2" && grep -q -e '^Source wanted: ' -e '^Source paths wanted$' "$scratch/report" || return 0
    sed -n 's/^Source wanted: //p' "$scratch/report" >>"$scratch/wanted"
    if grep -q '^Source paths wanted$' "$scratch/report"; then list_paths; fi
    offer_files "$2"
}

# send_source VERSION, with an upload's reply in $scratch/reply. VERSION says what the log was made from: working-tree,
# a commit, or '' if that is not known. Leaves the report there as it stands with its source, and never fails.
send_source() {
    grep -q '^Source wanted: ' "$scratch/reply" || return 0
    take_from_reply 'Source wanted: ' "$scratch/wanted"
    source_report=$(sed -n 's|^Report: .*/||p' "$scratch/reply")
    [ -z "$1" ] || offer_source "$1" post_source
    sed -e '/^Source wanted: /d' -e '/^Source paths wanted$/d' "$scratch/report" >"$scratch/reply"
}
