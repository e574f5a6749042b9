XP_HOOKS_VERSION: "@VERSION@"
# Say where the program comes from with one or more of the next three.
# A git URL of xp-hooks. The job takes the wheel of its release, or else builds it.
XP_HOOKS_SOURCE: "@SOURCE@"
# A folder or a web page that holds the wheel, such as its page in your own package index.
XP_HOOKS_WHEELS: ""
# The checksums of the wheels to accept, separated by spaces. With these, any index will do.
XP_HOOKS_SHA256: ""
# The commit to build, if not the tag of this version.
XP_HOOKS_REV: ""
