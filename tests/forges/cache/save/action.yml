name: save
description: Stands in for actions/cache/save, with a folder under HOME as the cache.
inputs:
  path: { description: The folder to save. }
  key: { description: Its name in the cache. }
runs:
  using: composite
  steps:
    - shell: bash
      run: mkdir -p "$HOME/saved/${{ inputs.key }}" && cp -RT "${{ inputs.path }}" "$HOME/saved/${{ inputs.key }}"
