needs: []
image: python:3
inherit:
  default: false
variables:
  GIT_DEPTH: "0"
  @SETTINGS@
before_script:
  # The program is kept outside the checkout and is not cached, so that nothing in the change can affect it.
  - |
    @PREBUILT@
    program=$(mktemp -d)
    if ! take_prebuilt "$program"; then
      : "${XP_HOOKS_SOURCE:?no wheel was found, and there is no source to build. Set this or XP_HOOKS_WHEELS in the job}"
      (cd "$program" && python3 -m pip install --upgrade --target . "git+$XP_HOOKS_SOURCE@${XP_HOOKS_REV:-v$XP_HOOKS_VERSION}") || exit
    fi
    export PATH="$program/bin:$PATH"
  # A runner may fetch only the pipeline's own ref, and the base is on another.
  - git -c safe.directory="$CI_PROJECT_DIR" fetch --quiet --prune origin '+refs/heads/*:refs/remotes/origin/*'

  # Set up the toolchain that your policy's checks need here, or choose an image that has it, git and pip.

artifacts:
  when: always
  reports:
    junit: xp-hooks.xml
