//! The thread that owns a driver. Nothing ever waits for it to end.

use std::sync::mpsc;

use penstock_core::{ErrorKind, Result};
use penstock_model::Endpoint;
use tokio::sync::{oneshot, watch};

use super::driver::{self, Driver};
use super::failure::Fault;
use super::{Failure, Server, panics};

/// Says whether the connection can go on.
type Job = Box<dyn FnOnce(&mut dyn Driver) -> bool + Send>;
/// Why the thread takes no more jobs. It is told before the driver signs off, which can hang.
type Alarm = watch::Sender<Option<Fault>>;

pub(super) struct Worker {
    jobs: mpsc::Sender<Job>,
    ended: watch::Receiver<Option<Fault>>,
    address: String,
}

impl Worker {
    pub async fn start(endpoint: Endpoint) -> Result<(Self, Server), Failure> {
        let (jobs, queue) = mpsc::channel();
        let (alarm, ended) = watch::channel(None);
        let (reply, connected) = oneshot::channel();
        let mut worker = Self { jobs, ended, address: endpoint.address() };
        let work = move || {
            let last_alarm = alarm.clone();
            panics::set_last_words(move |panic| drop(last_alarm.send(Some(panic.into()))));
            if let Err(panic) = panics::catch(|| serve(&endpoint, reply, &queue, &alarm)) {
                alarm.send_replace(Some(panic.into()));
            }
        };
        std::thread::Builder::new()
            .name("oracle".into())
            .spawn(work)
            .map_err(|error| ErrorKind::Connection.because(format!("No thread for a connection to Oracle: {error}")))?;
        let server = worker.wait(connected).await?;
        Ok((worker, server))
    }

    /// `work` can ask whether its caller has gone.
    pub async fn call<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut dyn Driver, &dyn Fn() -> bool) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Failure> {
        let (reply, answer) = oneshot::channel();
        let job = move |driver: &mut dyn Driver| {
            if reply.is_closed() {
                return true;
            }
            let result = work(driver, &|| reply.is_closed());
            let goes_on = !result.as_ref().is_err_and(Fault::ends_connection);
            drop(reply.send(result));
            goes_on
        };
        // A job that is refused drops its reply, which `wait` sees.
        drop(self.jobs.send(Box::new(job)));
        self.wait(answer).await
    }

    async fn wait<T>(&mut self, answer: oneshot::Receiver<Result<T, Fault>>) -> Result<T, Failure> {
        let ended =
            async { self.ended.wait_for(Option::is_some).await.ok().and_then(|it| it.clone()).unwrap_or_else(closed) };
        answer_or_end(answer, ended).await.map_err(|fault| fault.at(&self.address))
    }
}

async fn answer_or_end<T>(
    mut answer: oneshot::Receiver<Result<T, Fault>>,
    ended: impl Future<Output = Fault>,
) -> Result<T, Fault> {
    tokio::select! {
        biased;
        Ok(result) = &mut answer => result,
        // The thread can answer and end between the looks at the two.
        fault = ended => answer.try_recv().unwrap_or(Err(fault)),
    }
}

fn serve(
    endpoint: &Endpoint,
    reply: oneshot::Sender<Result<Server, Fault>>,
    queue: &mpsc::Receiver<Job>,
    alarm: &Alarm,
) {
    let mut driver = match driver::connect(endpoint) {
        Ok((driver, server)) => {
            drop(reply.send(Ok(server)));
            driver
        }
        Err(fault) => return drop(reply.send(Err(fault))),
    };
    for job in queue {
        if !job(&mut *driver) {
            alarm.send_replace(Some(closed()));
            return;
        }
    }
}

fn closed() -> Fault {
    Fault::Broken("the connection was closed after an earlier error".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_answer_given_just_before_the_end_is_kept() {
        let (reply, answer) = oneshot::channel::<Result<(), Fault>>();
        let ended = async {
            reply.send(Err(Fault::Tls("no certificate".into()))).unwrap();
            closed()
        };
        assert!(matches!(answer_or_end(answer, ended).await, Err(Fault::Tls(_))));
    }

    #[tokio::test]
    async fn an_end_without_an_answer_gives_its_cause() {
        let (reply, answer) = oneshot::channel::<Result<(), Fault>>();
        drop(reply);
        assert!(matches!(answer_or_end(answer, async { Fault::TooLarge }).await, Err(Fault::TooLarge)));
    }
}
