//! Whether prompts quote a private text.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;

/// For each prompt, whether it has `length` consecutive characters of `private` that no `public` text has.
pub fn quoting(prompts: &[String], private: &str, public: &[&str], length: usize) -> Vec<bool> {
    // Every such run holds a whole block of half its length, so a few blocks find the few places worth comparing.
    let half = length.div_ceil(2);
    let blocks = |text| HashSet::<u64>::from_iter(runs(text, half).step_by(half).map(hash));
    let in_prompts = HashSet::<u64>::from_iter(prompts.iter().flat_map(|prompt| blocks(prompt)));
    let mut secret = HashSet::<u64>::from_iter(
        near(private, &in_prompts, length).filter(|run| run.contains(char::is_alphanumeric)).map(hash),
    );
    if secret.is_empty() {
        return vec![false; prompts.len()];
    }
    public.iter().flat_map(|text| runs(text, length)).for_each(|run| _ = secret.remove(&hash(run)));
    prompts.iter().map(|prompt| runs(prompt, length).any(|run| secret.contains(&hash(run)))).collect()
}

/// The runs of `text` that hold one of `blocks`.
fn near<'t>(text: &'t str, blocks: &'t HashSet<u64>, length: usize) -> impl Iterator<Item = &'t str> {
    let half = length.div_ceil(2);
    let mut hits = runs(text, half)
        .enumerate()
        .filter(move |(_, run)| blocks.contains(&hash(run)))
        .map(|(at, _)| at)
        .peekable();
    runs(text, length).enumerate().filter_map(move |(start, run)| {
        while hits.next_if(|hit| *hit < start).is_some() {}
        hits.peek().is_some_and(|hit| hit + half <= start + length).then_some(run)
    })
}

/// Each run of `length` characters.
fn runs(text: &str, length: usize) -> impl Iterator<Item = &str> {
    let edges = || text.char_indices().map(|(at, _)| at).chain([text.len()]);
    edges().zip(edges().skip(length)).map(|(start, end)| &text[start..end])
}

fn hash(run: &str) -> u64 {
    FixedState::default().hash_one(run)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_finds_what_comparing_every_run_finds() {
        let (mut rng, mut seen) = (fastrand::Rng::with_seed(9), std::collections::BTreeSet::new());
        for _ in 0..2000 {
            let length = rng.usize(1..9);
            let [prompt, private, public] = [30, 30, 10].map(|most| {
                String::from_iter((0..rng.usize(..most)).map(|_| ['a', '密', ' '][rng.usize(..3)]))
            });
            let is_quote = |run: &str| {
                private.contains(run) && !public.contains(run) && run.contains(char::is_alphanumeric)
            };
            let expected = runs(&prompt, length).any(is_quote);
            assert_eq!(quoting(&[prompt], &private, &[&public], length), [expected]);
            seen.insert(expected);
        }
        assert_eq!(seen.len(), 2);
    }
}
