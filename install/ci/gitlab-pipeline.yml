# Each push gets one pipeline, which every job joins: the merge request's if one is open, else the branch's.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_COMMIT_REF_PROTECTED != "true"
      when: never
    - when: always

# Judges every branch, tag and merge request as the git hooks would.
xp-hooks:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # A scheduled or manual run of the default branch brings nothing new, and has no range.
    - if: $CI_PIPELINE_SOURCE != "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: never
    - if: $CI_COMMIT_BRANCH || $CI_COMMIT_TAG
  @STEPS@
  script:
    - xp-hooks ci --report junit=xp-hooks.xml
