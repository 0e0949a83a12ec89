//! The ports, and the topics and consumers of each.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use penstock_core::{Error, ErrorKind, Result};
use penstock_model::{ServerTls, Subscription};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::TcpListener;
use tokio::sync::RwLock;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use crate::coordinator::Coordinator;
use crate::credential::Credential;
use crate::{Topic, connection, lock};

const MOST_STRANGERS: usize = 128;
const MOST_CONNECTIONS_OF_A_GROUP: usize = 32;
const PAUSE_AFTER_FAULT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Broker {
    ports: Mutex<HashMap<SocketAddr, Weak<OpenPort>>>,
    gate: Arc<RwLock<()>>,
}

/// Dropping it closes the socket at once, and ends the connections.
struct OpenPort {
    port: Arc<Port>,
    _socket: Arc<TcpListener>,
}

pub(crate) struct Port {
    pub advertised: Option<(String, u16)>,
    pub tls: Option<TlsAcceptor>,
    pub closed: CancellationToken,
    tls_files: Option<ServerTls>,
    topics: Mutex<BTreeMap<String, Arc<Topic>>>,
    groups: Mutex<HashMap<Credential, Arc<Group>>>,
    /// What ends each connection that has not signed in, oldest first.
    strangers: Mutex<VecDeque<Weak<CancellationToken>>>,
}

/// The consumers that have signed in alike.
#[derive(Default)]
pub(crate) struct Group {
    pub coordinator: Coordinator,
    /// Each connection holds a copy.
    seats: Arc<()>,
}

/// A topic is served for as long as this lives.
pub struct Publication {
    open: Arc<OpenPort>,
    topic: Arc<Topic>,
}

fn refused(cause: String) -> Error {
    ErrorKind::Listener.because(cause)
}

fn acceptor(ServerTls { cert, key }: &ServerTls) -> Result<TlsAcceptor> {
    let unusable =
        |file: &str, cause: &dyn std::fmt::Display| refused(format!("The TLS file {file} cannot be used: {cause}"));
    let chain =
        CertificateDer::pem_file_iter(cert).and_then(Iterator::collect).map_err(|error| unusable(cert, &error))?;
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|error| unusable(key, &error))?;
    let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let settings = builder
        .with_safe_default_protocol_versions()
        .and_then(|it| it.with_no_client_auth().with_single_cert(chain, secret));
    Ok(Arc::new(settings.map_err(|error| unusable(cert, &error))?).into())
}

impl Broker {
    /// Ports that open while this lives let their clients wait.
    pub async fn hold(&self) -> impl Drop {
        self.gate.write().await
    }

    /// Whether the topic could be served now.
    pub fn check(&self, subscription: &Subscription) -> Result<()> {
        self.open(subscription, None).map(drop)
    }

    pub fn publish(&self, subscription: &Subscription, topic: Arc<Topic>) -> Result<Publication> {
        Ok(Publication { open: self.open(subscription, Some(&topic))?, topic })
    }

    fn open(&self, subscription: &Subscription, topic: Option<&Arc<Topic>>) -> Result<Arc<OpenPort>> {
        let address =
            subscription.listen_address().ok_or_else(|| refused(format!("{} is no address", subscription.listen)))?;
        let (mut ports, advertised) = (lock(&self.ports), subscription.advertised_address());
        let add_topic = |port: &Port| lock(&port.topics).extend(topic.map(|topic| (topic.name.clone(), topic.clone())));
        if let Some(open) = ports.get(&address).and_then(Weak::upgrade) {
            if lock(&open.port.topics).contains_key(&subscription.topic) {
                return Err(refused(format!("Another task has the topic {} at {address}", subscription.topic)));
            } else if (&open.port.advertised, &open.port.tls_files) != (&advertised, &subscription.tls) {
                return Err(refused(format!("Another task uses {address} with another advertised address or TLS")));
            }
            add_topic(&open.port);
            return Ok(open);
        }
        let (tls, tls_files) = (subscription.tls.as_ref().map(acceptor).transpose()?, subscription.tls.clone());
        let bind = || {
            let socket = std::net::TcpListener::bind(address)?;
            socket.set_nonblocking(true)?;
            TcpListener::from_std(socket)
        };
        let socket = Arc::new(bind().map_err(|error| refused(format!("Cannot listen on {address}: {error}")))?);
        let (closed, topics, groups, strangers) = Default::default();
        let port = Arc::new(Port { advertised, tls, closed, tls_files, topics, groups, strangers });
        add_topic(&port);
        tokio::spawn(port.closed.clone().run_until_cancelled_owned(accept(
            port.clone(),
            Arc::downgrade(&socket),
            self.gate.clone(),
        )));
        let open = Arc::new(OpenPort { port, _socket: socket });
        ports.retain(|_, open| open.strong_count() > 0);
        ports.insert(address, Arc::downgrade(&open));
        Ok(open)
    }
}

/// It holds the socket only while it is polled, so that the address is free again as soon as the port is dropped.
async fn accept(port: Arc<Port>, socket: Weak<TcpListener>, gate: Arc<RwLock<()>>) {
    drop(gate.read().await);
    loop {
        let accepting = std::future::poll_fn(|context| match socket.upgrade() {
            Some(socket) => socket.poll_accept(context),
            None => std::task::Poll::Pending,
        });
        match accepting.await {
            Ok((stream, _)) => drop(tokio::spawn(port.closed.clone().run_until_cancelled_owned(connection::serve(
                port.clone(),
                stream,
                port.admit_stranger(),
            )))),
            // As when the process has run out of files.
            Err(_) => tokio::time::sleep(PAUSE_AFTER_FAULT).await,
        }
    }
}

impl Drop for OpenPort {
    fn drop(&mut self) {
        self.port.closed.cancel();
    }
}

impl Port {
    /// The oldest makes room, so that idle connections cannot keep a consumer out.
    fn admit_stranger(&self) -> Arc<CancellationToken> {
        let (mut strangers, eviction) = (lock(&self.strangers), Arc::<CancellationToken>::default());
        strangers.retain(|stranger| stranger.strong_count() > 0);
        if strangers.len() >= MOST_STRANGERS {
            strangers.pop_front().and_then(|oldest| oldest.upgrade()).inspect(|oldest| oldest.cancel());
        }
        strangers.push_back(Arc::downgrade(&eviction));
        eviction
    }

    /// By name.
    pub fn topics_of(&self, credential: &Credential) -> Vec<Arc<Topic>> {
        lock(&self.topics).values().filter(|topic| topic.admits(credential)).cloned().collect()
    }

    /// With the connection's seat. The error is for the client.
    pub fn sign_in(&self, credential: &Credential) -> Result<(Arc<Group>, Arc<()>), &'static str> {
        if self.topics_of(credential).is_empty() {
            return Err("Wrong user, group or password. The user name is USER-GROUP.");
        }
        let mut groups = lock(&self.groups);
        groups.retain(|known, _| !self.topics_of(known).is_empty());
        let group = groups.entry(credential.clone()).or_default();
        match group.connections() < MOST_CONNECTIONS_OF_A_GROUP {
            true => Ok((group.clone(), group.seats.clone())),
            false => Err("The group has too many connections."),
        }
    }
}

impl Group {
    fn connections(&self) -> usize {
        Arc::strong_count(&self.seats) - 1
    }
}

impl Publication {
    pub fn connections(&self, group: &str) -> usize {
        let group = self.topic.credential(group).and_then(|it| lock(&self.open.port.groups).get(&it).cloned());
        group.map_or(0, |group| group.connections())
    }
}

impl Drop for Publication {
    fn drop(&mut self) {
        lock(&self.open.port.topics).remove(&self.topic.name);
    }
}
