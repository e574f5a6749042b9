name: restore
description: Stands in for actions/cache/restore, with a folder under HOME as the cache.
inputs:
  path: { description: The folder to restore. }
  key: { description: Its name in the cache. }
outputs:
  cache-hit: { description: Whether it was there., value: "${{ steps.restore.outputs.hit }}" }
  cache-primary-key: { description: The key., value: "${{ inputs.key }}" }
runs:
  using: composite
  steps:
    - id: restore
      shell: bash
      run: |
        if [ -d "$HOME/saved/${{ inputs.key }}" ]; then
          cp -R "$HOME/saved/${{ inputs.key }}" "${{ inputs.path }}"
          echo hit=true >> "$GITHUB_OUTPUT"
        fi
