//! Alerts by SMTP.

use std::fmt::Display;

use lettre::message::header::ContentType;
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Certificate, CertificateStore, Tls, TlsParameters};
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use penstock_model::alerts::{Contact, MailTls};

use super::message::{self, Alert};
use super::{Undelivered, private_authority, quoted};

pub(super) async fn send(contact: &Contact, alerts: &[Alert]) -> Result<(), Undelivered> {
    let tls = match contact.tls {
        MailTls::Starttls => Tls::Required(tls_parameters(contact)?),
        MailTls::Tls => Tls::Wrapper(tls_parameters(contact)?),
        MailTls::None => Tls::None,
    };
    // Dangerous only in that TLS is left to the caller.
    let mut server =
        AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(&contact.host).port(contact.mail_port()).tls(tls);
    if !contact.user.is_empty() {
        server = server.credentials(Credentials::new(contact.user.clone(), contact.password.clone()));
    }
    let (server, letter) = (server.build::<Tokio1Executor>(), letter(contact, alerts)?);
    server.send(letter).await.map(drop).map_err(|error| match error.status() {
        Some(_) => refused(error),
        None => unreachable(error),
    })
}

fn letter(contact: &Contact, alerts: &[Alert]) -> Result<Message, Undelivered> {
    let mut letter = Message::builder().from(contact.from.parse().map_err(refused)?).subject(message::subject(alerts));
    for recipient in &contact.to {
        letter = letter.to(recipient.parse().map_err(refused)?);
    }
    letter.message_id(None).header(ContentType::TEXT_PLAIN).body(message::text(alerts)).map_err(refused)
}

fn tls_parameters(contact: &Contact) -> Result<TlsParameters, Undelivered> {
    let mut parameters = TlsParameters::builder(contact.host.clone());
    for certificate in private_authority(contact)?.unwrap_or_default() {
        let certificate = Certificate::from_der(certificate.der().to_vec()).map_err(unreachable)?;
        parameters = parameters.certificate_store(CertificateStore::None).add_root_certificate(certificate);
    }
    parameters.build().map_err(unreachable)
}

fn refused(cause: impl Display) -> Undelivered {
    Undelivered::Refused(quoted(&cause.to_string()))
}

fn unreachable(cause: impl Display) -> Undelivered {
    Undelivered::Unreachable(quoted(&cause.to_string()))
}
