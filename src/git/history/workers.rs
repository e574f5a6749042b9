//! Running tasks: on this thread while the work is small, then on all cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::store::Store;
use super::worker::{Left, Worker};
use super::{Assignment, Visitor};

/// Below this many objects and bytes, threads cost more than they save.
const SMALL_OBJECTS: usize = 200;
const SMALL_BYTES: usize = 2 << 20;
/// More would only wait for the walk and the busiest folders.
const MOST_THREADS: usize = 8;

struct Crew<'a, V> {
    store: &'a Store,
    visitor: &'a V,
    done: AtomicUsize,
    met: AtomicUsize,
}

pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS)
}

pub fn run(store: &Store, mut tasks: Vec<Assignment>, visitor: &impl Visitor) -> Result<Left> {
    let met = AtomicUsize::new(tasks.iter().map(Assignment::len).sum());
    let run = Crew { store, visitor, done: AtomicUsize::new(0), met };
    let mut worker = Worker::default();
    while run.met.load(Ordering::Relaxed) < SMALL_OBJECTS
        && worker.bytes_read < SMALL_BYTES
        && let Some(task) = tasks.pop()
    {
        tasks.extend(run.one(&mut worker, task));
    }
    if tasks.is_empty() {
        return Ok(worker.left);
    }
    let threads = threads();
    let all = [worker].into_iter().chain(std::iter::repeat_with(Worker::default)).take(threads);
    let workers: Vec<_> = all.map(Mutex::new).collect();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    pool.scope(|scope| run.spread(scope, &workers, tasks));
    let mut left = Left::default();
    for worker in workers {
        let Left { missing, tasks, faults } =
            worker.into_inner().unwrap_or_else(PoisonError::into_inner).left;
        left.missing.extend(missing);
        left.tasks.extend(tasks);
        left.faults.append(faults);
    }
    Ok(left)
}

impl<V: Visitor> Crew<'_, V> {
    fn one(&self, worker: &mut Worker, task: Assignment) -> Vec<Assignment> {
        let finished = task.len();
        let next = worker.run(self.store, task, self.visitor);
        let more: usize = next.iter().map(Assignment::len).sum();
        let done = self.done.fetch_add(finished, Ordering::Relaxed) + finished;
        self.visitor.progress(done, self.met.fetch_add(more, Ordering::Relaxed) + more);
        next
    }

    /// A thread takes its own tasks from the end, and those of others from the start.
    fn spread<'s>(&'s self, scope: &rayon::Scope<'s>, workers: &'s [Mutex<Worker>], tasks: Vec<Assignment>) {
        for task in tasks {
            scope.spawn(move |scope| {
                // A poisoned worker has panicked, and the scope passes that on.
                if let Ok(mut worker) = workers[rayon::current_thread_index().unwrap_or(0)].lock() {
                    self.spread(scope, workers, self.one(&mut worker, task));
                }
            });
        }
    }
}
