# shellcheck shell=bash
_sprof() {
    local words
    words=$("${BASH_SOURCE[0]%/*}/../../sprof/completion-words" "${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null)
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "${COMP_WORDS[COMP_CWORD]}")
}
complete -o default -F _sprof sprof
