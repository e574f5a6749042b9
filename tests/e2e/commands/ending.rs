//! Checks that are slow, run out of time or are interrupted.

use super::*;

#[test]
fn a_time_limit_lets_a_check_clean_up_and_ends_all_that_it_started() {
    let repo = with_checks(
        "[command.checks.slow]\ntimeout = 3\nrun = '''trap 'touch ~/cleaned' EXIT\n\
         sleep 300 & echo $! > ~/pid; echo started; wait'''\n",
        &[],
    );
    repo.edit("a.py").commit().blocked("command/timeout").says("| started").says("xp-hooks: running slow");
    repo.sh(&format!("test -e ~/cleaned && {}", soon("! ps -o stat= -p $(cat ~/pid) | grep -qv Z"))).ok();
}

#[test]
fn clean_up_traps_run_however_the_hook_is_ended() {
    for (signal, trapped) in
        [("INT", "INT"), ("INT", "EXIT"), ("TERM", "EXIT"), ("HUP", "EXIT"), ("KILL", "TERM")]
    {
        let repo = with_check(
            &format!("trap 'touch ~/cleaned' {trapped}; sh -c 'sleep 0.2; touch ~/started; exec sleep 300'"),
            &[],
        );
        repo.edit("a.py").sh("git add -A").ok();
        let mut hook = repo.command(BINARY).arg("check").stderr(std::process::Stdio::null()).spawn().unwrap();
        repo.sh(&format!("{} && kill -s {signal} {}", soon("test -e ~/started"), hook.id())).ok();
        assert_eq!(hook.wait().unwrap().code(), None, "{signal} ends it");
        repo.sh(&soon("test -e ~/cleaned")).ok();
        assert!(!repo.path(".git/xp-hooks/passes").exists());
    }
}

#[test]
fn a_check_cannot_start_the_checks_again() {
    with_check("xp-hooks check", &[]).edit("a.py").commit().blocked("started this repository's checks again");
}
