use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use penstock_control::Control;
use penstock_model::Problem;
use tokio::net::TcpListener;

use crate::failure::Failure;
use crate::{signals, web};

/// How long requests under way may take to end once the server is told to stop.
const GRACE: Duration = Duration::from_secs(3);

pub async fn serve(address: SocketAddr, data_dir: &Path) -> Result<(), Failure> {
    if !address.ip().is_loopback() {
        return Err(Failure::NotLoopback(address));
    }
    let stop = signals::stop_requested()?;
    let control = Control::open(data_dir).await?;
    let listener = TcpListener::bind(address).await.map_err(|cause| Failure::Listen { address, cause })?;
    let router = web::router(control.clone())?;
    control.resume_running_tasks().await.map_err(Problem::from)?;
    tracing::info!("The console is at http://{}, with its data in {}", listener.local_addr()?, data_dir.display());

    let serving = axum::serve(listener, router).with_graceful_shutdown(stop.clone().cancelled_owned());
    let grace_over = async {
        stop.cancelled().await;
        tokio::time::sleep(GRACE).await;
    };
    let served = tokio::select! {
        served = serving => served,
        () = grace_over => Ok(()),
    };
    control.shut_down().await;
    Ok(served?)
}
