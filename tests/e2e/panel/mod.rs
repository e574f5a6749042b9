//! `review`, `approve` and `feedback`, with scripted reviewers.

mod copies;
mod day_one;
mod evidence;
mod rounds;
mod together;
