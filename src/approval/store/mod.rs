//! Recording what gates relied on: in a seal for everyone, and in this clone's memory.

pub(super) mod memory;
mod reliance;
pub mod seal;
pub mod signature;

pub use reliance::Reliance;
