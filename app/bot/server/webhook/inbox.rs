//! Stores the deliveries that arrive together in one transaction.
//!
//! Enqueueing notifies the workers, and PostgreSQL commits notifying transactions one at a time, each with its own
//! flush to disk. A transaction for each delivery would cap the rate at the disk's.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use crate::server::store::{Delivery, Store};

const LARGEST_BATCH: usize = 500;
/// Less than the ten seconds after which GitHub hangs up.
const PATIENCE: Duration = Duration::from_secs(8);

pub struct Inbox(mpsc::Sender<(Delivery, oneshot::Sender<bool>)>);

impl Inbox {
    pub fn new(store: Store) -> Self {
        let (sender, mut receiver) = mpsc::channel::<(_, oneshot::Sender<bool>)>(4 * LARGEST_BATCH);
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while receiver.recv_many(&mut batch, LARGEST_BATCH).await > 0 {
                let (deliveries, answers): (Vec<Delivery>, Vec<_>) = batch.drain(..).unzip();
                match store.accept(&deliveries).await {
                    Ok(fresh) => answers.into_iter().zip(fresh).for_each(|(answer, fresh)| _ = answer.send(fresh)),
                    Err(error) => tracing::error!(%error, "could not store deliveries; they will be asked for again"),
                }
            }
        });
        Self(sender)
    }

    /// Whether the delivery is new, once it is on disk. `None` if it may not be.
    pub async fn accept(&self, delivery: Delivery) -> Option<bool> {
        let stored = async {
            let (answer, answered) = oneshot::channel();
            self.0.send((delivery, answer)).await.ok()?;
            answered.await.ok()
        };
        tokio::time::timeout(PATIENCE, stored).await.ok()?
    }
}
