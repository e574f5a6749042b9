//! When a panel sits again, and with how many. This is all of the Delphi procedure, and it has no effects.

use anyhow::Result;

use super::answer::{Answer, Vote};

/// How strong a review is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Seating {
    pub level: String,
    pub seats: usize,
    pub most_rounds: usize,
}

/// One answer for each seat.
pub type Round = Vec<Answer>;

#[derive(Debug)]
pub struct Proceedings {
    /// The level at which the panel ended.
    pub level: String,
    pub rounds: Vec<Round>,
}

impl Proceedings {
    pub fn last_round(&self) -> &[Answer] {
        self.rounds.last().map_or(&[], Vec::as_slice)
    }
}

/// Holds rounds until the panel agrees, or no level allows another.
///
/// `levels` starts with the one that the change needs. `hold` gets the number of seats and the rounds so far.
pub fn deliberate(
    levels: &[Seating],
    mut hold: impl FnMut(usize, &[Round]) -> Result<Round>,
) -> Result<Proceedings> {
    let mut proceedings = Proceedings { level: String::new(), rounds: Vec::new() };
    for strength in levels {
        while proceedings.rounds.len() < strength.most_rounds.max(1) {
            let seats = strength.seats.max(proceedings.last_round().len()).max(1);
            let round = hold(seats, &proceedings.rounds)?;
            let votes: Vec<Vote> = round.iter().map(Answer::vote).collect();
            proceedings.level.clone_from(&strength.level);
            proceedings.rounds.push(round);
            if votes.iter().all(|vote| *vote == votes[0]) {
                return Ok(proceedings);
            }
        }
    }
    Ok(proceedings)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays rounds such as `["yn", "yy"]` from a level on, and gives the last level and each round's seats.
    fn play(from: usize, script: &[&str]) -> (String, Vec<usize>) {
        let levels = [("light", 2, 1), ("standard", 2, 2), ("complex", 3, 3)]
            .map(|(level, seats, most_rounds)| Seating { level: level.to_owned(), seats, most_rounds });
        let answer = |letter| {
            let verdict = if letter == 'y' { "APPROVED" } else { "REQUEST_CHANGES" };
            Answer::read(&format!(r#"{{"verdict":"{verdict}"}}"#), "")
        };
        let hold = |seats, earlier: &[Round]| script[earlier.len()].chars().take(seats).map(answer).collect();
        let held = deliberate(&levels[from..], hold).unwrap();
        (held.level, held.rounds.iter().map(Vec::len).collect())
    }

    #[test]
    fn agreement_either_way_ends_it() {
        assert_eq!(play(0, &["yyn"]), ("light".into(), vec![2]));
        assert_eq!(play(1, &["nny"]), ("standard".into(), vec![2]));
        assert_eq!(play(2, &["yyy"]), ("complex".into(), vec![3]));
    }

    #[test]
    fn a_split_moves_up_a_level_and_in_the_end_brings_in_the_third() {
        assert_eq!(play(0, &["yny", "yyy"]), ("standard".into(), vec![2, 2]));
        assert_eq!(play(0, &["yny", "nyy", "yyy"]), ("complex".into(), vec![2, 2, 3]));
        assert_eq!(play(2, &["yny", "yny", "yny", "yyy"]), ("complex".into(), vec![3, 3, 3]));
    }
}
