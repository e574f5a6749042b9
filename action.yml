name: xp-hooks
description: Judge a push, pull request or merge-queue entry as the git hooks would. Check out with fetch-depth 0 first.

inputs:
  working-directory:
    description: The checkout to judge.
    default: .
  sarif:
    description: A file to write the findings to, as SARIF.
    default: ""
  wheels:
    description: A folder or a web page that holds the wheel. By default it comes from the release of the action's own repository.
    default: ""
  sha256:
    description: The checksums of the wheels to accept, separated by spaces.
    default: ""

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        digest=$(find . -type f -not -path './.git/*' -not -path './target/*' | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/xp-hooks
        key: xp-hooks-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}-${{ inputs.sha256 }}
    - shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        XP_HOOKS_FOLDER: ${{ runner.temp }}/xp-hooks
        XP_HOOKS_SHA256: ${{ inputs.sha256 }}
        XP_HOOKS_WHEELS: ${{ inputs.wheels }}
      run: |
        XP_HOOKS_SOURCE=${ACTION_REPOSITORY:+$GITHUB_SERVER_URL/$ACTION_REPOSITORY} "$GITHUB_ACTION_PATH/install/run.sh" --version
        echo "$XP_HOOKS_FOLDER/bin" >> "$GITHUB_PATH"
    # A build takes minutes, so the program is saved at once, even if the change is then blocked.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/xp-hooks
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SARIF: ${{ inputs.sarif }}
      run: xp-hooks ci ${SARIF:+"--report=sarif=$SARIF"}
