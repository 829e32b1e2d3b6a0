name: meshclash
description: Check 3D models, or find the parts that clash in them, and write the result as SARIF.
branding: { icon: box, color: blue }

inputs:
  command:
    description: Either `check` or `collide`.
    default: check
  paths:
    description: The models, or folders for `check`, one on each line. Wildcards are expanded.
    default: .
  arguments:
    description: Further flags, quoted as in a shell, such as `--baseline clashes.json`.
    default: ""
  extras:
    description: The extras to install, which read STEP, FBX, IFC and USD. It may be empty.
    default: cad,fbx,ifc,usd
  plugins:
    description: Further packages to install, such as `./tools/our-rules`, one on each line.
    default: ""
  sarif:
    description: The SARIF file to write.
    default: meshclash.sarif
  python-version:
    description: The Python to run in. The job's own Python is left as it is.
    default: "3.12"

outputs:
  status:
    description: 0 if all is well, 1 if there is a fault, and 2 if the job could not be done.
    value: ${{ steps.run.outputs.status }}
  sarif:
    description: The SARIF file, or nothing if the command stopped before it had a result.
    value: ${{ steps.run.outputs.sarif }}

# Inputs reach the scripts through the environment, so that a file's name is never run as code.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install meshclash
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
        PLUGINS: ${{ inputs.plugins }}
      run: |
        venv="$RUNNER_TEMP/meshclash-venv"
        "$PYTHON" -m venv "$venv"
        python="$venv/bin/python"
        if [ "$RUNNER_OS" = Windows ]; then python="$venv/Scripts/python.exe"; fi
        IFS=$'\n' read -r -d '' -a plugins <<< "$PLUGINS" || true
        "$python" -m pip install --quiet --constraint "$GITHUB_ACTION_PATH/requirements.lock" \
          "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}" "${plugins[@]}"
        # Other versions could use nothing in the cache, so they start a new one.
        versions=$({ "$python" --version; "$python" -m pip list --format freeze; } | cksum)
        family="meshclash-$RUNNER_OS-$RUNNER_ARCH-${versions%% *}-"
        {
          echo "python=$python"
          echo "family=$family"
          echo "key=$family$GITHUB_RUN_ID-$RANDOM$RANDOM"
        } >> "$GITHUB_OUTPUT"

    - uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/meshclash-cache
        key: ${{ steps.install.outputs.key }}
        restore-keys: ${{ steps.install.outputs.family }}

    - id: run
      name: Run meshclash
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        MESHCLASH_CACHE_DIR: ${{ runner.temp }}/meshclash-cache
        COMMAND: ${{ inputs.command }}
        PATHS: ${{ inputs.paths }}
        ARGUMENTS: ${{ inputs.arguments }}
        SARIF: ${{ inputs.sarif }}
      run: |
        case "$COMMAND" in
          check) format=github ;;
          collide) format=text ;;
          *) echo "::error::command must be check or collide"; exit 2 ;;
        esac
        case "$SARIF" in
          *.sarif) ;;
          *) echo "::error::sarif must be a name that ends in .sarif"; exit 2 ;;
        esac
        words=$(xargs printf '%s\n' <<< "$ARGUMENTS")
        IFS=$'\n' read -r -d '' -a flags <<< "$words" || true
        # shellcheck disable=SC2206  # This splits the lines and expands their wildcards.
        IFS=$'\n' paths=($PATHS)
        log="$RUNNER_TEMP/meshclash-log"
        rm -f -- "$log" "$SARIF"
        mkdir -p -- "$(dirname -- "$SARIF")"
        status=0
        "$PYTHON" -P -m meshclash "$COMMAND" --output "$SARIF" --output "$log" --format "$format" \
          "${flags[@]}" -- "${paths[@]}" || status=$?
        if [ -f "$log" ]; then cat "$log"; fi
        if [ -f "$SARIF" ]; then echo "sarif=$SARIF" >> "$GITHUB_OUTPUT"; fi
        echo "status=$status" >> "$GITHUB_OUTPUT"
        exit "$status"

    # The plain cache action would save nothing after a run that found a fault.
    - if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/meshclash-cache
        key: ${{ steps.install.outputs.key }}
