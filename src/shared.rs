//! What one run has read already, kept for its other refs and changes. It never alters an answer.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Shared(RefCell<HashMap<TypeId, Rc<dyn Any>>>);

impl Shared {
    /// The run's one value of this type.
    pub fn get<T: Default + 'static>(&self) -> Rc<T> {
        let kept =
            self.0.borrow_mut().entry(TypeId::of::<T>()).or_insert_with(|| Rc::new(T::default())).clone();
        kept.downcast().expect("each value is kept under its own type")
    }
}
