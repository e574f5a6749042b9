//! The one answer to "does this approval count?".
//!
//! An approval is a document's digest, bound to a scope: a piece of work, its specification and, for a code
//! review, its code. Each use of it is recorded in a seal, in history, or in the clone. It counts if its
//! scope still matches and no other work has used it.
//!
//! `facts` reads all that, `decide` answers without reading anything, and `store` records what a gate relied on.

mod decide;
mod facts;
mod model;
mod store;

pub use facts::{Assessment, Evidence, Reads, View};
pub use model::{Approval, Binds, Lapse, OtherWork, Requirement, Scope, Standing, Use};
pub use store::{Reliance, seal, signature};
