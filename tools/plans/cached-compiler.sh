#!/bin/bash
# The system's g++ through ccache. An environment is reached by one path, so that trials share objects.
if [ -n "$CONDA_PREFIX" ] && [ -z "$VIRTUAL_ENV" ]; then
    [ "$(readlink ~/venv)" = "$CONDA_PREFIX" ] || ln -sfn "$CONDA_PREFIX" ~/venv
    set -- "${@//$CONDA_PREFIX/$HOME/venv}"
fi
exec "$PLANS_CCACHE" /usr/bin/g++ "$@"
