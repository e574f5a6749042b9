//! Seating the reviewers, and putting each round's questions to them.

use std::cell::OnceCell;

use anyhow::{Result, anyhow, bail};

use super::answer::Answer;
use super::copy::{Copies, Trust};
use super::diff::Mask;
use super::memory::Recollection;
use super::process::{self, Question};
use super::prompt::{Dossier, Prompts, Turn};
use super::rounds::{self, Proceedings, Round, Seating};
use super::view::Exhibit;
use crate::checks::Interrupts;
use crate::policy::Reviewer;

pub struct Panel<'a> {
    /// Not empty. With more seats than reviewers, they sit again in turn.
    pub reviewers: &'a [(String, Reviewer)],
    pub view: &'a Exhibit<'a>,
    pub trust: Trust,
    pub mask: Mask<'a>,
    /// Told of each round as it starts, with its number and who sits.
    pub announce: &'a dyn Fn(usize, &[String]),
}

/// One review under way.
struct Hearing<'a> {
    panel: &'a Panel<'a>,
    prompts: Prompts<'a>,
    untrusted: String,
    memory: Recollection,
    copies: OnceCell<Copies<'a>>,
}

impl Panel<'_> {
    pub fn hear(&self, dossier: &Dossier, levels: &[Seating]) -> Result<Proceedings> {
        let hearing = Hearing {
            panel: self,
            prompts: Prompts::new(dossier)?,
            untrusted: dossier.untrusted(),
            memory: Recollection::open(self.view.repo, self.trust),
            copies: OnceCell::new(),
        };
        hearing.memory.forget_old();
        rounds::deliberate(levels, |seats, rounds| hearing.round(seats, rounds))
    }

    /// `claude`, and `claude (2)` where it sits again.
    pub fn name(&self, seat: usize) -> String {
        let name = &self.reviewers[seat % self.reviewers.len()].0;
        match seat / self.reviewers.len() {
            0 => name.clone(),
            again => format!("{name} ({})", again + 1),
        }
    }

    fn reviewer(&self, seat: usize) -> &Reviewer {
        &self.reviewers[seat % self.reviewers.len()].1
    }
}

impl Hearing<'_> {
    fn round(&self, seats: usize, rounds: &[Round]) -> Result<Round> {
        (self.panel.announce)(
            rounds.len() + 1,
            &Vec::from_iter((0..seats).map(|seat| self.panel.name(seat))),
        );
        let mut by_seat = vec![Vec::new(); seats];
        for part in 0..self.prompts.parts() {
            let turns: Vec<Turn<'_>> = (0..seats).map(|seat| Turn { seat, part, rounds }).collect();
            by_seat.iter_mut().zip(self.answers(&turns)?).for_each(|(answers, answer)| answers.push(answer));
        }
        Ok(by_seat.into_iter().map(Answer::joined).collect())
    }

    /// Asks those whose answers are not remembered, and keeps what they say even if one of them fails.
    fn answers(&self, turns: &[Turn<'_>]) -> Result<Vec<Answer>> {
        let prompts: Vec<String> = turns.iter().map(|turn| self.prompts.for_turn(*turn)).collect();
        let key = |seat: usize| format!("{seat}\0{:?}\0{}", self.panel.reviewer(seat).program, prompts[seat]);
        let mut answers: Vec<Option<Answer>> =
            turns.iter().map(|turn| self.memory.recall(&key(turn.seat))).collect();
        let due: Vec<Turn<'_>> = turns.iter().copied().filter(|turn| answers[turn.seat].is_none()).collect();
        // An interrupt takes effect once the reviewers and their copies are gone, and the answers so far are kept.
        let (interrupts, mut failures) = (Interrupts::catch(), Vec::new());
        for (Turn { seat, .. }, output) in due.iter().zip(self.ask(&due, &prompts, &interrupts)?) {
            let read = |output: String| {
                let ending = || process::ending(&(self.panel.mask)(&output));
                Answer::read(&output, &self.untrusted)
                    .map_err(|why| anyhow!("its answer is unreadable: {why}\n{}", ending()))
            };
            match output.and_then(read).map(|answer| answer.masked(self.panel.mask)) {
                Ok(answer) => self.memory.keep(&key(*seat), answers[*seat].insert(answer))?,
                Err(error) => {
                    failures.push(format!("reviewer {} gave no answer: {error:#}", self.panel.name(*seat)))
                }
            }
        }
        if !failures.is_empty() {
            let kept = if self.panel.trust == Trust::ThisClone {
                " Only those without an answer are asked."
            } else {
                ""
            };
            let failures = Vec::from_iter(failures.iter().map(|text| text.trim())).join("\n");
            let failures = (self.panel.mask)(&failures);
            bail!("{failures}\nnext: Fix that, and run the same command again.{kept}");
        }
        Ok(answers.into_iter().flatten().collect())
    }

    fn ask(
        &self,
        turns: &[Turn<'_>],
        prompts: &[String],
        interrupts: &Interrupts,
    ) -> Result<Vec<Result<String>>> {
        if turns.is_empty() {
            return Ok(Vec::new());
        }
        if self.copies.get().is_none() {
            let _ = self.copies.set(Copies::new(self.panel.view, self.panel.trust)?);
        }
        let copies = self.copies.get().expect("they were just made");
        copies.lend(turns.len(), |folders| {
            let questions = turns.iter().zip(folders).map(|(turn, folder)| Question {
                label: match self.prompts.parts() {
                    1 => self.panel.name(turn.seat),
                    parts => format!("{} on part {} of {parts}", self.panel.name(turn.seat), turn.part + 1),
                },
                reviewer: self.panel.reviewer(turn.seat),
                prompt: &prompts[turn.seat],
                folder,
            });
            process::ask(&questions.collect::<Vec<_>>(), interrupts)
        })
    }
}
