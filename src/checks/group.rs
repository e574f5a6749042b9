//! A command with all that it starts, which are asked to stop, given time to clean up, and then killed.

use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use system::Group;
pub(crate) use system::Interrupts;

/// How long a command has to clean up.
const GRACE: Duration = Duration::from_secs(5);
/// A command that ends sooner is spared the second process that would end it if we were killed.
const UNWATCHED: Duration = Duration::from_millis(5);

/// Whatever is left of the command is killed when this is dropped.
pub(crate) struct Running {
    group: Group,
    started: Instant,
    asked_to_stop: Option<Instant>,
}

pub(crate) enum Ending {
    Exited(ExitStatus),
    Stopped,
}

impl Running {
    pub fn start(command: &mut Command) -> std::io::Result<Self> {
        Ok(Self { group: Group::start(command)?, started: Instant::now(), asked_to_stop: None })
    }

    pub fn stop(&mut self) {
        if self.asked_to_stop.is_none() {
            self.asked_to_stop = Some(Instant::now());
            self.group.ask_to_stop();
        }
    }

    /// How the command has ended, if it has.
    pub fn poll(&mut self) -> std::io::Result<Option<Ending>> {
        let ending = match self.asked_to_stop {
            Some(asked) => (self.group.is_gone() || asked.elapsed() >= GRACE).then_some(Ending::Stopped),
            None => self.group.leader.try_wait()?.map(Ending::Exited),
        };
        if ending.is_none() && self.started.elapsed() >= UNWATCHED {
            self.group.watch()?;
        }
        Ok(ending)
    }
}

/// Waits between two polls, for a small part of the time that the commands have taken.
pub(crate) fn nap(since: Instant) {
    std::thread::sleep((since.elapsed() / 20).clamp(Duration::from_micros(50), Duration::from_millis(10)));
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};
    use std::sync::atomic::{AtomicI32, Ordering};

    use libc::c_int;

    /// Ends the group when our end of its pipe closes, which is to say if we are killed.
    const WATCHDOG: &str = r#"read -r _; kill -s TERM -- "-$1" && sleep "$2" && kill -s KILL -- "-$1""#;

    /// The last interrupt that was caught, or 0.
    static CAUGHT: AtomicI32 = AtomicI32::new(0);

    pub struct Group {
        pub leader: Child,
        watchdog: Option<Child>,
    }

    impl Group {
        pub fn start(command: &mut Command) -> std::io::Result<Self> {
            Ok(Self { leader: command.process_group(0).spawn()?, watchdog: None })
        }

        /// Sees to it that the group does not outlive us.
        pub fn watch(&mut self) -> std::io::Result<()> {
            if self.watchdog.is_none() {
                let (group, grace) = (self.leader.id().to_string(), super::GRACE.as_secs().to_string());
                let mut watch = Command::new("sh");
                watch.args(["-c", WATCHDOG, "sh", &group, &grace]);
                watch.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
                self.watchdog = Some(watch.process_group(0).spawn()?);
            }
            Ok(())
        }

        /// With the interrupt that we were sent ourselves, if there was one.
        pub fn ask_to_stop(&mut self) {
            let caught = CAUGHT.load(Ordering::Relaxed);
            self.send(if caught == 0 { libc::SIGTERM } else { caught });
        }

        pub fn is_gone(&mut self) -> bool {
            !matches!(self.leader.try_wait(), Ok(None)) && !self.send(0)
        }

        fn send(&self, signal: c_int) -> bool {
            // SAFETY: takes no pointers.
            unsafe { libc::killpg(self.leader.id().cast_signed(), signal) == 0 }
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            self.send(libc::SIGKILL);
            for child in self.watchdog.iter_mut().chain([&mut self.leader]) {
                let _ = child.kill().and_then(|()| child.wait());
            }
        }
    }

    /// Holds back Ctrl-C and its like, which do not reach a group of its own, until this is dropped.
    pub struct Interrupts([(c_int, libc::sighandler_t); 3]);

    impl Interrupts {
        pub fn catch() -> Self {
            extern "C" fn note(signal: c_int) {
                CAUGHT.store(signal, Ordering::Relaxed);
            }
            Self([libc::SIGINT, libc::SIGTERM, libc::SIGHUP].map(|signal| {
                // SAFETY: the handler only stores to an atomic.
                let earlier = unsafe { libc::signal(signal, note as *const () as libc::sighandler_t) };
                if earlier == libc::SIG_IGN {
                    // SAFETY: installs no handler.
                    unsafe { libc::signal(signal, libc::SIG_IGN) };
                }
                (signal, earlier)
            }))
        }

        pub fn any_caught(&self) -> bool {
            CAUGHT.load(Ordering::Relaxed) != 0
        }
    }

    impl Drop for Interrupts {
        fn drop(&mut self) {
            for (signal, earlier) in self.0 {
                // SAFETY: puts back what was there.
                unsafe { libc::signal(signal, earlier) };
            }
            if self.any_caught() {
                // SAFETY: takes no pointers.
                unsafe { libc::raise(CAUGHT.swap(0, Ordering::Relaxed)) };
            }
        }
    }
}

/// On Windows, Ctrl-C reaches every process of the console by itself.
#[cfg(not(unix))]
mod system {
    use std::process::{Child, Command};

    pub struct Group {
        pub leader: Child,
    }

    impl Group {
        pub fn start(command: &mut Command) -> std::io::Result<Self> {
            Ok(Self { leader: command.spawn()? })
        }

        pub fn watch(&mut self) -> std::io::Result<()> {
            Ok(())
        }

        pub fn ask_to_stop(&mut self) {
            let _ =
                Command::new("taskkill").args(["/T", "/F", "/PID", &self.leader.id().to_string()]).output();
        }

        pub fn is_gone(&mut self) -> bool {
            !matches!(self.leader.try_wait(), Ok(None))
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            if !self.is_gone() {
                self.ask_to_stop();
            }
        }
    }

    pub struct Interrupts;

    impl Interrupts {
        pub fn catch() -> Self {
            Self
        }

        pub fn any_caught(&self) -> bool {
            false
        }
    }
}
