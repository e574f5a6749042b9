# For pre-commit and prek. Each hook runs the xp-hooks of this revision's version; docs/packages.md says how it gets it.
- id: xp-hooks
  name: xp-hooks (commit)
  entry: install/run.sh hook --managed pre-commit
  language: script
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
- id: xp-hooks-merge
  name: xp-hooks (merge)
  entry: install/run.sh hook --managed pre-merge-commit
  language: script
  stages: [pre-merge-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
- id: xp-hooks-message
  name: xp-hooks (message)
  entry: install/run.sh hook --managed commit-msg --
  language: script
  stages: [commit-msg]
  always_run: true
  minimum_pre_commit_version: 3.2.0
- id: xp-hooks-push
  name: xp-hooks (push)
  entry: install/run.sh hook --managed pre-push
  language: script
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
