//! One client: signing in, then one request after another. Whatever breaks the protocol closes the connection.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::{
    ApiKey, SaslAuthenticateRequest, SaslAuthenticateResponse, SaslHandshakeRequest, SaslHandshakeResponse,
};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::api::Session;
use crate::credential::Credential;
use crate::listener::Port;
use crate::wire::{Request, malformed};

const MECHANISM: &str = "PLAIN";
const SIGN_IN_TIME: Duration = Duration::from_secs(10);
const IDLE_TIME: Duration = Duration::from_mins(10);
/// Slows down guessing.
const PAUSE_BEFORE_REFUSAL: Duration = Duration::from_millis(100);
const LARGEST_STRANGERS_FRAME: u32 = 4 << 10;
const LARGEST_FRAME: u32 = 1 << 20;

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

struct Frames(Box<dyn Stream>);

impl Frames {
    async fn read(&mut self, most_bytes: u32) -> io::Result<Bytes> {
        let length = self.0.read_u32().await?;
        if length > most_bytes {
            return Err(malformed(format_args!("a frame of {length} bytes")));
        }
        let mut frame = vec![0; length as usize];
        self.0.read_exact(&mut frame).await?;
        Ok(frame.into())
    }

    async fn write(&mut self, frame: &[u8]) -> io::Result<()> {
        self.0.write_all(frame).await?;
        self.0.flush().await
    }
}

pub(crate) async fn serve(port: Arc<Port>, stream: TcpStream, eviction: Arc<CancellationToken>) {
    let peer = stream.peer_addr();
    let work = async move {
        let signing_in = eviction.run_until_cancelled(timeout(SIGN_IN_TIME, sign_in(port, stream)));
        let (mut frames, mut session) = signing_in.await.ok_or(io::ErrorKind::ConnectionAborted)???;
        drop(eviction);
        loop {
            let request = Request::read(timeout(IDLE_TIME, frames.read(LARGEST_FRAME)).await??)?;
            timeout(IDLE_TIME, frames.write(&session.answer(request).await?)).await??;
        }
    };
    let Err(cause): io::Result<std::convert::Infallible> = work.await;
    tracing::debug!("closed the consumer's connection from {peer:?}: {cause}");
}

async fn sign_in(port: Arc<Port>, stream: TcpStream) -> io::Result<(Frames, Session)> {
    stream.set_nodelay(true)?;
    let reached = stream.local_addr()?;
    let node = port.advertised.clone().unwrap_or((reached.ip().to_canonical().to_string(), reached.port()));
    let mut frames = Frames(match &port.tls {
        Some(tls) => Box::new(tls.accept(stream).await?),
        None => Box::new(stream),
    });
    let open = async |token: &[u8]| {
        let credential = Credential::from_token(token).ok_or("The user name is USER-GROUP.");
        let session = credential.and_then(|credential| Session::open(port.clone(), credential, node.clone()));
        if session.is_err() {
            tokio::time::sleep(PAUSE_BEFORE_REFUSAL).await;
        }
        session
    };
    let denied = |cause: &str| io::Error::new(io::ErrorKind::PermissionDenied, cause);
    let mut has_mechanism = false;
    loop {
        let request = Request::read(frames.read(LARGEST_STRANGERS_FRAME).await?)?;
        match request.key {
            ApiKey::ApiVersions => frames.write(&request.versions()?).await?,
            ApiKey::SaslHandshake => {
                has_mechanism = request.body::<SaslHandshakeRequest>()?.mechanism.as_str() == MECHANISM;
                let code = if has_mechanism { 0 } else { ResponseError::UnsupportedSaslMechanism.code() };
                let response =
                    SaslHandshakeResponse::default().with_error_code(code).with_mechanisms(vec![MECHANISM.into()]);
                frames.write(&request.reply(&response)?).await?;
                // After the first version, tokens come bare, and a refusal has no words.
                if has_mechanism && request.version == 0 {
                    let session = open(&frames.read(LARGEST_STRANGERS_FRAME).await?).await.map_err(denied)?;
                    frames.write(&[0; 4]).await?;
                    return Ok((frames, session));
                }
            }
            ApiKey::SaslAuthenticate if has_mechanism => {
                let session = open(&request.body::<SaslAuthenticateRequest>()?.auth_bytes).await;
                let mut response = SaslAuthenticateResponse::default();
                if let Err(cause) = session {
                    (response.error_code, response.error_message) =
                        (ResponseError::SaslAuthenticationFailed.code(), Some(cause.into()));
                }
                frames.write(&request.reply(&response)?).await?;
                return Ok((frames, session.map_err(denied)?));
            }
            _ => return Err(denied("a request before signing in")),
        }
    }
}
