#compdef sprof
local helper=${functions_source[_sprof]:h}/../../sprof/completion-words
local -a choices=(${(f)"$($helper "${(@Q)words[1,CURRENT]}" 2>/dev/null)"})
if ((${#choices})); then
    compadd -a choices
else
    _files
fi
