//! Mutated commands must never crash the guard. `XP_HOOKS_FUZZ_ROUNDS` makes the run longer.

use serde_json::json;
use xp_hooks::guard::{self, AgentCall};

use super::{Repo, call, commands, workplace};

const PIECES: [&str; 28] = [
    "'", "\"", "`", "\\", "$(", ")", "${", "}", "{", ",", "<<E\n", "\nE\n", "$'\\", "é", "\u{e001}",
    "\u{e002}", "\0", " -", " --", "=", ";", "|", ">", "\n", "*", "[", "~", " ",
];

fn rounds() -> u64 {
    std::env::var("XP_HOOKS_FUZZ_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap())
}

fn passes(repo: &Repo, tool: &str, command: &str) -> bool {
    let input = call(repo, tool, json!({"command": command})).to_string();
    let inspect = || AgentCall::parse(input.as_bytes()).is_ok_and(|request| guard::inspect(&request).is_ok());
    std::panic::catch_unwind(inspect).unwrap_or_else(|_| panic!("{tool} crashed on {command:?}"))
}

fn mutate(rng: &mut fastrand::Rng, command: &str, seeds: &[String]) -> String {
    let mut chars: Vec<char> = command.chars().collect();
    for _ in 0..rng.usize(1..5) {
        let at = rng.usize(..=chars.len());
        let end = rng.usize(at..=chars.len().min(at + 8));
        let other: Vec<&str> = seeds[rng.usize(..seeds.len())].split_inclusive(' ').collect();
        let insert = match rng.u8(..4) {
            0 => String::new(),
            1 => other[rng.usize(..other.len())..].concat(),
            2 => other[..rng.usize(..other.len())].concat(),
            _ => PIECES[rng.usize(..PIECES.len())].to_owned(),
        };
        chars.splice(at..if rng.bool() { end } else { at }, insert.chars());
    }
    chars.into_iter().collect()
}

#[test]
fn no_command_crashes_the_guard_or_hides_what_comes_before_it() {
    let repo = workplace();
    let seeds = commands(concat!(include_str!("denied.txt"), include_str!("allowed.txt")));
    for round in 0..rounds() {
        let mut rng = fastrand::Rng::with_seed(round);
        let seed = &seeds[rng.usize(..seeds.len())];
        let command = mutate(&mut rng, seed, &seeds);
        passes(&repo, ["Bash", "Bash", "PowerShell", "apply_patch"][rng.usize(..4)], &command);
        assert!(!passes(&repo, "Bash", &format!("git commit -n\n{command}")), "hidden by {command:?}");
        let input = mutate(&mut rng, &call(&repo, "Bash", json!({"command": seed})).to_string(), &seeds);
        let _ = AgentCall::parse(input.as_bytes()).map(|request| guard::inspect(&request));
    }
}

/// A command is read the same whatever stands around it.
#[test]
fn joining_commands_neither_hides_nor_invents_a_denial() {
    let repo = workplace();
    let stands_alone = |command: &String| {
        !["cd ", "unterminated", "git()", ":allow"].iter().any(|word| command.contains(word))
    };
    let [allowed, denied] = [include_str!("allowed.txt"), include_str!("denied.txt")]
        .map(|list| commands(list).into_iter().filter(stands_alone).collect::<Vec<_>>());
    for round in 0..rounds() / 3 {
        let mut rng = fastrand::Rng::with_seed(round);
        let mut parts: Vec<&String> = (0..3).map(|_| &allowed[rng.usize(..allowed.len())]).collect();
        let innocent = rng.bool();
        if !innocent {
            parts.insert(rng.usize(..4), &denied[rng.usize(..denied.len())]);
        }
        let mut script = String::new();
        for part in parts {
            let ends_line = part.ends_with("EOF") || part.ends_with('&') || part.contains('#');
            script.extend([
                part.as_str(),
                if ends_line { "\n" } else { ["\n", "; ", " && ", " ||\n", "\n\n"][rng.usize(..5)] },
            ]);
        }
        assert_eq!(passes(&repo, "Bash", &(script.clone() + "true")), innocent, "{script}");
    }
}
