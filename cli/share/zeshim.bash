# bash completion for zeshim

_zeshim_flags() {
    local config='--config --set' filter='--kernel --exclude' logs='--run --rank --app'
    local style="$filter --decision --min-spill --still-spilling --sort --top --format --wide --output"
    case $1 in
    '') echo --version ;;
    run) echo "$config --observe --log-dir --simulate --quiet" ;;
    report) echo "$logs --device --launched $style --list-runs" ;;
    diff) echo "$filter --device --format --wide" ;;
    check) echo "--max-spill --baseline --tolerance --include-unlaunched $logs $filter --device" ;;
    inspect) echo "--device --build-options --app $config $style" ;;
    tune) echo "--repeat --min-gain --output --log-dir $config" ;;
    doctor) echo "$config --simulate --timeout" ;;
    'config show') echo "$config --observe" ;;
    'config explain') echo "--app --device --driver --module $config --observe" ;;
    esac
}

_zeshim_takes_value() {
    case $1 in
    -h | --help | --version | -q | --quiet | --observe | --launched | --still-spilling | --wide | \
        --list-runs | --include-unlaunched) return 1 ;;
    esac
    [[ $1 == -?* ]]
}

# Offers what compgen finds with these arguments for the caller's $current, after its $prefix.
_zeshim_offer() {
    mapfile -t COMPREPLY < <(compgen -P "$prefix" "$@" -- "$current")
    [[ $1 == -W ]] || compopt -o filenames
}

_zeshim_value() {
    local command=$1 flag=$2
    if [[ $flag == --device || $flag == --decision ]] && [[ $current == *,* ]]; then
        prefix=${current%,*}, current=${current##*,}
    fi
    case $flag in
    --config | --baseline | --output | -o) _zeshim_offer -f ;;
    --log-dir) _zeshim_offer -d ;;
    --simulate | --device) _zeshim_offer -W 'tgllp dg2 pvc mtl arl bmg lnl ptl nvl' ;;
    --run) _zeshim_offer -W 'latest previous' ;;
    --decision) _zeshim_offer -W 'healthy rebuilt kept skipped' ;;
    --sort) _zeshim_offer -W 'impact spill launches time occupancy cost name' ;;
    --format)
        if [[ $command == diff ]]; then
            _zeshim_offer -W 'table json'
        else
            _zeshim_offer -W 'table json csv html'
        fi
        ;;
    --set)
        compopt -o nospace
        _zeshim_offer -W 'mode max_group_size large_grf.enabled large_grf.spill_threshold
            large_grf.narrow_simd registers.force registers.forbid private_to_slm.enabled
            private_to_slm.budget_bytes launch_fallback.mode timing.enabled build.add_options
            build.remove_options dump.enabled dump.dir replace.spirv cache.enabled
            cache.max_size_mb log.enabled log.max_size_mb log.flush_seconds' -S =
        ;;
    esac
}

_zeshim() {
    local current=${COMP_WORDS[COMP_CWORD]} prefix='' command='' flag='' word i
    COMPREPLY=()
    # bash splits words at '=', as in --format=json and --set mode=observe.
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == = ]]; then
            flag=${flag:-none}
        elif [[ -n $flag ]]; then
            flag=''
        elif [[ $command =~ ^(run|tune)$ && ($word == -- || $word != -*) ]]; then
            if [[ $word == -- ]] && ((i + 1 == COMP_CWORD)); then
                _zeshim_offer -c
            else
                _zeshim_offer -f
            fi
            return 0
        elif _zeshim_takes_value "$word"; then
            flag=$word
        elif [[ -z $command || $command == config ]]; then
            command+=${command:+ }$word
        fi
    done
    [[ $current != = ]] || current='' flag=${flag:-none}

    if [[ -n $flag ]]; then
        _zeshim_value "$command" "$flag"
    elif [[ $current == -* ]]; then
        _zeshim_offer -W "--help $(_zeshim_flags "$command")"
    else
        case $command in
        '') _zeshim_offer -W 'run report diff check inspect tune doctor config cache' ;;
        config) _zeshim_offer -W 'check show explain' ;;
        cache) _zeshim_offer -W 'show clear' ;;
        run | tune) _zeshim_offer -c ;;
        report | diff | check | inspect | 'config check') _zeshim_offer -f ;;
        esac
    fi
    return 0
}

complete -F _zeshim zeshim
