use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, io};

use axum::Router;
use axum_server::Handle;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use clap::Args;
use penstock_control::Control;
use penstock_control::access::Exposure;
use penstock_control::dts::TopicAddress;
use penstock_model::console::access::Viewer;
use penstock_model::{Problem, Secret, Subscription};
use tokio_util::sync::CancellationToken;

use super::Clustering;
use crate::failure::Failure;
use crate::signals;
use crate::web::{self, Site};

/// How long requests under way may take to end once the server is told to stop.
const GRACE: Duration = Duration::from_secs(3);
const ADMIN_PASSWORD: &str = "PENSTOCK_ADMIN_PASSWORD";
const ACCESS_KEY: &str = "PENSTOCK_ACCESS_KEY";

#[derive(Args)]
pub struct Listening {
    /// Port 0 picks a free port. An address beyond loopback needs an admin password first
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:3000")]
    listen: SocketAddr,
    /// Serve HTTPS with this certificate chain, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The address of a reverse proxy, whose X-Forwarded-For and X-Forwarded-Proto are believed. May be repeated
    #[arg(long, value_name = "ADDRESS")]
    trusted_proxy: Vec<IpAddr>,
    /// Let everyone on this machine in as an admin. Only on loopback
    #[arg(long, conflicts_with = "trusted_proxy")]
    no_sign_in: bool,
    /// Where consumers read the subscriptions that DTS's OpenAPI makes
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:18001")]
    dts_subscription_listen: SocketAddr,
    /// The address that those consumers are told to use, if it is another
    #[arg(long, value_name = "HOST:PORT")]
    dts_subscription_advertised: Option<String>,
}

impl Listening {
    fn exposure(&self) -> Result<Exposure, Failure> {
        match (self.listen.ip().is_loopback() && self.trusted_proxy.is_empty(), self.no_sign_in) {
            (true, true) => Ok(Exposure::WithoutSignIn),
            (true, false) => Ok(Exposure::Loopback),
            (false, true) => Err(Failure::NotLoopback(self.listen)),
            (false, false) => Ok(Exposure::Network),
        }
    }

    fn topic_address(&self) -> Result<TopicAddress, Failure> {
        let (listen, advertised) = (self.dts_subscription_listen.to_string(), self.dts_subscription_advertised.clone());
        let served = Subscription { advertised: advertised.clone(), ..Subscription::default() };
        match advertised.is_none() || served.advertised_address().is_some() {
            true => Ok(TopicAddress { listen, advertised }),
            false => Err(Failure::Flag("--dts-subscription-advertised", "write HOST:PORT".into())),
        }
    }

    async fn tls(&self) -> Result<Option<RustlsAcceptor>, Failure> {
        let Some((certificate, key)) = self.tls_cert.clone().zip(self.tls_key.clone()) else { return Ok(None) };
        let files = RustlsConfig::from_pem_file(&certificate, &key).await;
        let mut settings =
            Arc::unwrap_or_clone(files.map_err(|cause| Failure::Tls { certificate, key, cause })?.get_inner());
        // The checks of a request's host read HTTP/1's header.
        settings.alpn_protocols = vec![b"http/1.1".into()];
        Ok(Some(RustlsAcceptor::new(RustlsConfig::from_config(Arc::new(settings)))))
    }
}

pub async fn serve(listening: Listening, clustering: Clustering, data_dir: &Path) -> Result<(), Failure> {
    let (address, exposure, tls) = (listening.listen, listening.exposure()?, listening.tls().await?);
    let stop = signals::stop_requested()?;
    let (key, topics) = (given_access_key()?, listening.topic_address()?);
    let control = Control::open(data_dir).await?;
    if let Some((id, secret)) = key {
        control.accept_access_key(id, secret);
    }
    if let Some(cluster) = clustering.settings() {
        control.use_cluster(cluster).await?;
    }
    take_first_password(&control).await?;
    if exposure == Exposure::Network && control.users().await.map_err(Problem::from)?.users.is_empty() {
        return Err(if address.ip().is_loopback() { Failure::ProxyWithoutAdmin } else { Failure::NoAdmin(address) });
    }
    let listener = TcpListener::bind(address).map_err(|cause| Failure::Listen { address, cause })?;
    let installation_id = control.installation_id().await.map_err(Problem::from)?;
    let (has_tls, proxies) = (tls.is_some(), listening.trusted_proxy);
    if !has_tls && proxies.is_empty() && !address.ip().is_loopback() {
        tracing::warn!("Passwords will cross the network in clear. Give --tls-cert and --tls-key, or use a proxy.");
    }
    let router = web::router(Site { control: control.clone(), exposure, has_tls, proxies, installation_id })?;
    let stranger = control.stranger(exposure).await.map_err(Problem::from)?;
    control.resume_running_tasks().await.map_err(Problem::from)?;
    control.open_dts_api(topics).await.map_err(Problem::from)?;
    tokio::spawn(control.clone().sweep_workloads());
    let (scheme, address) = (if has_tls { "https" } else { "http" }, listener.local_addr()?);
    tracing::info!("The console is at {scheme}://{address}, with its data in {}", data_dir.display());
    match stranger {
        Viewer::FirstVisitor => tracing::info!("Open it to set the admin password."),
        Viewer::BeforeSignIn => {
            tracing::warn!("It is open to everyone on this machine until you set a password in it.")
        }
        Viewer::WithoutSignIn => tracing::warn!("Sign-in is off: everyone on this machine is an admin."),
        Viewer::Stranger | Viewer::User { .. } => {}
    }

    let alerts = tokio::spawn(control.clone().watch_for_alerts(stop.clone()));
    let served = answer_requests(listener, tls, router, stop.clone()).await;
    stop.cancel();
    if let Err(panic) = alerts.await {
        tracing::error!("alerts were not watched: {panic}");
    }
    control.shut_down().await;
    Ok(served?)
}

fn given_access_key() -> Result<Option<(String, Secret)>, Failure> {
    let Some(text) = env::var_os(ACCESS_KEY).filter(|text| !text.is_empty()) else { return Ok(None) };
    let parts = text
        .to_str()
        .and_then(|text| text.trim().split_once(':'))
        .filter(|(id, secret)| !id.is_empty() && !secret.is_empty());
    let (id, secret) = parts.ok_or_else(|| Failure::Flag(ACCESS_KEY, "write the key as id:secret".into()))?;
    Ok(Some((id.into(), Secret::new(secret))))
}

async fn take_first_password(control: &Control) -> Result<(), Failure> {
    let password = match env::var(ADMIN_PASSWORD) {
        Ok(password) if !password.is_empty() => Secret::new(password),
        Err(env::VarError::NotUnicode(_)) => return Err(Failure::Password(ADMIN_PASSWORD)),
        _ => return Ok(()),
    };
    control.provide_first_admin(&password).await.map_err(Failure::of_password(ADMIN_PASSWORD))
}

async fn answer_requests(
    listener: TcpListener,
    tls: Option<RustlsAcceptor>,
    router: Router,
    stop: CancellationToken,
) -> io::Result<()> {
    let handle = Handle::new();
    let server = axum_server::from_tcp(listener)?.http1_only().handle(handle.clone());
    tokio::spawn(async move {
        stop.cancelled().await;
        handle.graceful_shutdown(Some(GRACE));
    });
    let service = router.into_make_service_with_connect_info::<SocketAddr>();
    match tls {
        Some(tls) => server.acceptor(tls).serve(service).await,
        None => server.serve(service).await,
    }
}
