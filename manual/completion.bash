# shellcheck shell=bash
# Completion for ctxtrace. Commands and options are read from its --help.

# Offers what compgen finds for $current, after $prefix.
_ctxtrace_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -P "$prefix" "$@" -- "$current")
}

_ctxtrace_paths() {
    compopt -o filenames 2>/dev/null
    _ctxtrace_offer "$1"
}

# The traced command, which starts at word $1.
_ctxtrace_command() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        _ctxtrace_paths -c
    else
        _ctxtrace_paths -f
    fi
}

_ctxtrace_value() {
    case $1 in
    --format) _ctxtrace_offer -W 'perfetto baseline' ;;
    --ready) _ctxtrace_offer -W 'log: file: port: cmd: exit' ;;
    --names | --window) _ctxtrace_offer -W all ;;
    --deny)
        prefix=${current%"${current##*,}"} current=${current##*,}
        _ctxtrace_offer -W '@FINDINGS@'
        ;;
    *)
        [[ $help =~ \ "$1"(,\ --[a-z]+)?\ DIR ]] && _ctxtrace_paths -d
        [[ $help =~ \ "$1"(,\ --[a-z]+)?\ FILE ]] && _ctxtrace_paths -f
        ;;
    esac
}

_ctxtrace() {
    local current=$2 prefix='' command=${COMP_WORDS[1]} program=${1/#\~/$HOME} help option='' i
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _ctxtrace_offer -W "$("$program" --help | sed -nE 's/^  ([a-z-]+)  .*/\1/p')"
        return
    fi
    help=$("$program" "$command" --help 2>/dev/null) || return

    # Bash makes three words of --option=value. $option is the one that awaits its value.
    for ((i = 2; i <= COMP_CWORD; i++)); do
        local word=${COMP_WORDS[i]}
        if [[ $word == = ]]; then
            option=${COMP_WORDS[i - 1]}
        elif [[ $option ]]; then
            ((i == COMP_CWORD)) || option=
        elif [[ $word != -* && $command == run ]]; then
            _ctxtrace_command "$i"
            return
        elif ((i == COMP_CWORD)); then
            break
        elif [[ $word == -- && $command =~ run|check ]]; then
            _ctxtrace_command $((i + 1))
            return
        elif [[ $word == -* && $help =~ \ "$word"(,\ --[a-z]+)?\ [A-Z] ]]; then
            option=$word
        fi
    done

    if [[ $option ]]; then
        _ctxtrace_value "$option"
    elif [[ $current == -* ]]; then
        _ctxtrace_offer -W "--help $(sed -nE 's/^(Usage: [a-z ]+|  (-., )?)(--[a-z-]+).*/\3/p' <<<"$help")"
    elif [[ $command =~ diff|inspect|check|export ]]; then
        _ctxtrace_paths -f
    elif [[ $command != doctor ]]; then
        _ctxtrace_paths -d
    fi
}

complete -F _ctxtrace ctxtrace
