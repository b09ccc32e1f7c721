#compdef ctxtrace
# Commands, options and their descriptions are read from ctxtrace's --help.

local program=${(Q)~words[1]} command=$words[2] line name value description
local -a specs match mbegin mend
local -A actions=(
  DIR '_files -/'
  FILE _files
  W '(all)'
  WHEN '(log\: file\: port\: cmd\: exit)'
  'FINDING[,FINDING]' '_sequence compadd - @FINDINGS@'
)

if (( CURRENT == 2 )); then
  for line in ${(f)"$($program --help)"}; do
    [[ $line =~ '^  ([a-z-]+)  +(.*)' ]] && specs+=("$match[1]:$match[2]")
  done
  _describe command specs
  return
fi

shift words
(( CURRENT-- ))
local dashes=$words[(i)--]
if [[ $command == (run|check) ]] && (( dashes < CURRENT )); then
  shift $dashes words
  (( CURRENT -= dashes ))
  _normal
  return
fi

# A description that goes on in the next line is joined to its option.
local help="$($program $command --help 2>/dev/null)"
for line in ${(f)"${help//$'\n'     ##/  }"}; do
  [[ $line =~ '^  ((-.), )?(--[a-z-]+)( ([A-Z][^ ]*))? +(.*)' ]] || continue
  value=$match[5] description=${${match[6]// ##/ }//(#m)[][:]/\\$MATCH}
  for name in $match[2] $match[3]; do
    if [[ $name == --names ]]; then
      specs+=("--names=-[$description]::until:(all)")
    elif [[ -n $value ]]; then
      specs+=("*$name${${(M)name:#--*}:+=}[$description]:${(L)value}:${actions[$value]:- }")
    else
      specs+=("${name}[$description]")
    fi
  done
done

case $command in
  run) specs+=('(-)*::command:_normal') ;;
  diff) specs+=('1:old run:_files' '2:new run:_files') ;;
  export) specs+=('--format=[what to write]:format:(perfetto baseline)') ;&
  inspect | check) specs+=('*:run or binary:_files') ;;
  report) specs+=('*:run:_files -/') ;;
esac
_arguments '--help[print the options and examples]' $specs
