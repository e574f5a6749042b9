# Each of the project's pipelines gets one of these two jobs. GitLab starts no pipeline for a job in `.pre` or `.post`
# alone, so they add none.

# For merge requests and unprotected branches. It starts at once, and holds back no other job.
xp-hooks:
  stage: .post
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH && $CI_COMMIT_REF_PROTECTED != "true"
  @STEPS@
  script:
    # A new merge request takes over its branch's latest result, so green must mean that the branch may be merged.
    # If every merge request starts a pipeline of its own, take the option out, and unfinished branches stay green.
    - xp-hooks ci --as-merge-request --report junit=xp-hooks.xml

# For protected branches and tags. Every later stage, such as a deployment, waits for it.
xp-hooks-protected:
  extends: xp-hooks
  stage: .pre
  rules:
    # A scheduled or manual run of the default branch brings nothing new, and has no range.
    - if: $CI_PIPELINE_SOURCE != "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: never
    - if: $CI_COMMIT_TAG
    - if: $CI_COMMIT_BRANCH && ($CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH || $CI_COMMIT_REF_PROTECTED == "true")
