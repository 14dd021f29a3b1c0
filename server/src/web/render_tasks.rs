//! Runs the tasks that Leptos spawns for a page in turn, inside the task of its request.
//!
//! Reading a signal does not wait for its lock, and panics if another thread is writing. So the
//! tasks of one page must not run in parallel. Those of different pages still do.

use any_spawner::{CustomExecutor, Executor, PinnedFuture, PinnedLocalFuture};
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};

tokio::task_local! {
    static SPAWNED: UnboundedSender<PinnedFuture<()>>;
}

struct WithinRequest;

impl CustomExecutor for WithinRequest {
    fn spawn(&self, task: PinnedFuture<()>) {
        SPAWNED.with(|spawned| _ = spawned.unbounded_send(task));
    }

    fn spawn_local(&self, _: PinnedLocalFuture<()>) {
        unreachable!("only the browser runs local tasks");
    }

    fn poll_local(&self) {}
}

pub fn install() {
    _ = Executor::init_custom_executor(WithinRequest);
}

/// What `render` spawns ends with it, also when the visitor has left.
pub async fn in_turn<T>(render: impl Future<Output = T>) -> T {
    let (spawned, tasks) = unbounded();
    let with_tasks = async {
        tokio::select! {
            page = render => page,
            () = tasks.for_each_concurrent(None, |task| task) => unreachable!("the scope holds a sender"),
        }
    };
    SPAWNED.scope(spawned, with_tasks).await
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures::channel::oneshot;
    use leptos::prelude::{ArcRwSignal, GetUntracked, Update};

    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
    async fn a_signal_is_never_read_while_another_task_writes_it() {
        install();
        let (signal, (began, beginning)) = (ArcRwSignal::new(0), oneshot::channel());
        let written = signal.clone();
        let slow_write = async move {
            written.update(|value| {
                _ = began.send(());
                std::thread::sleep(Duration::from_millis(100));
                *value = 1;
            });
        };
        let read = in_turn(async {
            Executor::spawn(Box::pin(slow_write));
            _ = beginning.await;
            signal.try_get_untracked()
        });
        assert_eq!(read.await, Some(1));
    }
}
