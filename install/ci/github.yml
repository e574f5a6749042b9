# Judges every push, pull request and merge-queue entry as the git hooks would.
# It needs no secret and no repository variable, so it also runs for pull requests from forks.
name: xp-hooks

on:
  push:
  pull_request:
    # A pull request that gets another target is "edited", and must be judged for that target.
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read

env:
  @SETTINGS@

jobs:
  xp-hooks:
    # A push of a branch owes less than its pull request, so it must not stand in for the required check.
    name: ${{ github.event_name == 'push' && 'xp-hooks on push' || 'xp-hooks' }}
    if: ${{ !github.event.deleted }}
    runs-on: ubuntu-latest
    steps:
      - id: cache
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/xp-hooks
          key: xp-hooks-${{ runner.os }}-${{ runner.arch }}-${{ env.XP_HOOKS_VERSION }}-${{ env.XP_HOOKS_REV }}-${{ env.XP_HOOKS_SOURCE }}
      # This comes before the checkout, so that nothing in the change can affect it.
      - id: get
        name: Get xp-hooks
        run: |
          @PREBUILT@
          if ! take_prebuilt "$RUNNER_TEMP/xp-hooks"; then
            : "${XP_HOOKS_SOURCE:?no wheel was found, and there is no source to build. Set this or XP_HOOKS_WHEELS in .github/workflows/xp-hooks.yml}"
            cargo install --locked --root "$RUNNER_TEMP/xp-hooks" --git "$XP_HOOKS_SOURCE" --rev "${XP_HOOKS_REV:-v$XP_HOOKS_VERSION}" xp-hooks
            echo built=true >> "$GITHUB_OUTPUT"
          fi
          echo "$RUNNER_TEMP/xp-hooks/bin" >> "$GITHUB_PATH"
      # A build takes minutes, so it is saved at once, even if the change is then blocked.
      - if: steps.get.outputs.built
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/xp-hooks
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Check out the pull request itself, not GitHub's trial merge
        if: github.event_name == 'pull_request'
        env:
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        run: git checkout --quiet --detach "$HEAD_SHA"

      # Set up the toolchain that your policy's checks need here, such as actions/setup-node and `npm ci`.

      - run: xp-hooks ci
