//! Installing with a program that `uvx`, `pipx run` or `npx` keeps in a cache.

use super::*;

const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55";
/// Git's own folder is on it, and no xp-hooks is.
const BARE_PATH: &str = "PATH=$(dirname \"$(command -v git)\"):/usr/bin:/bin";

/// Installs with a copy of the program in `folder`, which is below `~/place`.
fn install_from(repo: &Repo, folder: &str) -> Run {
    let folder = format!("~/place/{folder}");
    repo.sh(&format!("mkdir -p {folder} && cp '{BINARY}' {folder} && {folder}/xp-hooks install"))
}

#[test]
fn the_hooks_outlast_the_cache() {
    for (tag, folder) in [("uv/CACHEDIR.TAG", "uv/archive-v0/a1/bin"), ("none", "_npx/a1/node_modules/x/bin")]
    {
        let repo = repo();
        repo.write(&format!("../home/place/{tag}"), TAG);
        install_from(&repo, folder).ok().says(".local/share/xp-hooks/");
        repo.sh(&format!("rm -r ~/place && {BARE_PATH} git commit -qm Empty --allow-empty")).ok();
        leak_with(&repo, &format!("{BARE_PATH} git commit")).blocked("secret/");

        repo.sh(&format!("rm -r ~/.local && {BARE_PATH} git commit -qm Empty --allow-empty"))
            .blocked("xp-hooks install");
    }
}

#[test]
fn a_virtual_environment_is_used_in_place() {
    let repo = repo();
    repo.write("../home/place/CACHEDIR.TAG", TAG).write("../home/place/pyvenv.cfg", "");
    install_from(&repo, "bin").ok().never_says("copy");
    repo.sh("test ! -e ~/.local/share/xp-hooks").ok();
}
