//! Alibaba Cloud's two signatures, and the guard against a request that is sent again.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use penstock_model::Secret;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha1::Sha1;
use sha2::{Digest, Sha256};
use sqlx::query;

use super::parameters::{Parameters, missing};
use crate::access::Visit;
use crate::error::problem;
use crate::{Control, Error, now_ms};

const VERSION: &str = "2020-01-01";
const ACS3: &str = "ACS3-HMAC-SHA256";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const CLOCK_SKEW_MS: i64 = 15 * 60_000;
const MOST_PARAMETERS: usize = 200;
const MOST_HEADERS: usize = 64;
const MAX_NONCE_BYTES: usize = 256;

/// A request to `/`. It has no `Debug`, since its query holds passwords.
pub struct Request {
    pub method: http::Method,
    pub query: String,
    pub headers: http::HeaderMap,
    pub body: Vec<u8>,
}

impl Request {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }
}

enum Proof {
    Acs3(Vec<u8>),
    Legacy(Vec<u8>),
}

/// What a request claims. Nothing in it is believed before [`Control::admit`].
pub(super) struct Signed {
    key_id: String,
    time: String,
    nonce: String,
    text: String,
    proof: Proof,
    action: String,
    version: String,
    parameters: Parameters,
}

fn incomplete(message: impl Into<String>) -> Error {
    problem("IncompleteSignature", message, "Sign the request with Alibaba Cloud's SDK.").into()
}

fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn canonical(pairs: &BTreeMap<String, String>) -> String {
    pairs.iter().map(|(name, value)| format!("{}={}", encoded(name), encoded(value))).collect::<Vec<_>>().join("&")
}

fn add_pairs(mut pairs: BTreeMap<String, String>, form: &[u8]) -> Result<BTreeMap<String, String>, Error> {
    for (name, value) in url::form_urlencoded::parse(form) {
        if pairs.insert(name.into(), value.into()).is_some() || pairs.len() > MOST_PARAMETERS {
            let message = "A parameter is given twice, or there are more than 200.";
            return Err(problem("InvalidParameter", message, "Give each once, in the query or in the body.").into());
        }
    }
    Ok(pairs)
}

impl Signed {
    pub fn read(request: &Request) -> Result<Self, Error> {
        let in_query = add_pairs(BTreeMap::new(), request.query.as_bytes())?;
        let all = add_pairs(in_query.clone(), &request.body)?;
        match request.header("authorization").and_then(|header| header.strip_prefix(ACS3)) {
            Some(claims) => Self::acs3(request, claims, &in_query, all),
            None if all.contains_key("Signature") => Self::legacy(request, all),
            None => Err(incomplete("The request is not signed.")),
        }
    }

    fn acs3(
        request: &Request,
        claims: &str,
        in_query: &BTreeMap<String, String>,
        all: BTreeMap<String, String>,
    ) -> Result<Self, Error> {
        let claim = |name: &str| {
            let found = claims.split(',').find_map(|part| part.trim().strip_prefix(name)?.strip_prefix('='));
            found.ok_or_else(|| incomplete(format!("The Authorization header has no {name}.")))
        };
        let names = claim("SignedHeaders")?;
        let listed = BTreeSet::from_iter(names.split(';'));
        if listed.len() > MOST_HEADERS || listed.len() < names.split(';').count() {
            return Err(incomplete("SignedHeaders names a header twice, or more than 64."));
        }
        let signed = |name: &str| {
            let value = request.header(name).filter(|_| listed.contains(name));
            value.map(String::from).ok_or_else(|| incomplete(format!("The header {name} is missing, or not signed.")))
        };
        signed("host")?;
        let headers: String =
            names.split(';').map(|name| format!("{name}:{}\n", request.header(name).unwrap_or_default())).collect();
        let body = hex::encode(Sha256::digest(&request.body));
        let joined = [request.method.as_str(), "/", &canonical(in_query), &headers, names, &body].join("\n");
        Ok(Self {
            key_id: claim("Credential")?.into(),
            time: signed("x-acs-date")?,
            nonce: signed("x-acs-signature-nonce")?,
            text: format!("{ACS3}\n{}", hex::encode(Sha256::digest(joined))),
            proof: Proof::Acs3(hex::decode(claim("Signature")?).unwrap_or_default()),
            action: signed("x-acs-action")?,
            version: signed("x-acs-version")?,
            parameters: Parameters::new(all),
        })
    }

    fn legacy(request: &Request, mut all: BTreeMap<String, String>) -> Result<Self, Error> {
        let proof = all.remove("Signature").and_then(|text| BASE64_STANDARD.decode(text).ok()).unwrap_or_default();
        let text = format!("{}&%2F&{}", request.method, encoded(&canonical(&all)));
        let mut parameters = Parameters::new(all);
        parameters.only_as(&[("SignatureMethod", "HMAC-SHA1"), ("SignatureVersion", "1.0")])?;
        Ok(Self {
            key_id: parameters.required("AccessKeyId")?,
            time: parameters.required("Timestamp")?,
            nonce: parameters.required("SignatureNonce")?,
            text,
            proof: Proof::Legacy(proof),
            action: parameters.required("Action")?,
            version: parameters.required("Version")?,
            parameters,
        })
    }

    /// The comparison takes the same time wherever the two differ.
    fn is_signed_with(&self, secret: &Secret) -> bool {
        let secret = secret.expose();
        match &self.proof {
            Proof::Acs3(proof) => Hmac::<Sha256>::new_from_slice(secret.as_bytes())
                .is_ok_and(|keyed| keyed.chain_update(&self.text).verify_slice(proof).is_ok()),
            Proof::Legacy(proof) => Hmac::<Sha1>::new_from_slice(format!("{secret}&").as_bytes())
                .is_ok_and(|keyed| keyed.chain_update(&self.text).verify_slice(proof).is_ok()),
        }
    }

    /// The action, and its own parameters.
    pub fn call(mut self) -> Result<(String, Parameters), Error> {
        if self.version != VERSION {
            return Err(problem("InvalidVersion", "Penstock has no such version.", format!("Use {VERSION}.")).into());
        }
        self.parameters.only_as(&[("Format", "JSON"), ("Action", &self.action), ("Version", VERSION)])?;
        Ok((self.action, self.parameters))
    }
}

impl Control {
    pub(super) async fn admit(&self, address: IpAddr, signed: &Signed) -> Result<Visit, Error> {
        let refused = |code, message: &str, remedy: &str| Error::from(problem(code, message, remedy));
        let Some((secret, visit)) = self.access_key(address, &signed.key_id).await? else {
            let remedy = "Make one on the console's API page, or give the server PENSTOCK_ACCESS_KEY.";
            return Err(refused("InvalidAccessKeyId.NotFound", "There is no such access key.", remedy));
        };
        // Unlike DTS's own, the message does not quote what was signed, which holds passwords.
        if !signed.is_signed_with(&secret) {
            let remedy = "Check the secret, and that no proxy changes the Host header.";
            return Err(refused("SignatureDoesNotMatch", "The signature is wrong.", remedy));
        }
        let Ok(at_ms) = signed.time.parse().map(Timestamp::as_millisecond) else {
            return Err(refused("InvalidTimeStamp.Format", "The time cannot be read.", "Write yyyy-MM-ddTHH:mm:ssZ."));
        };
        let now_ms = now_ms();
        if (at_ms - now_ms).abs() > CLOCK_SKEW_MS {
            let message = "The request's time is more than 15 minutes from the server's.";
            return Err(refused("InvalidTimeStamp.Expired", message, "Check both clocks, and sign it anew."));
        } else if !(1..=MAX_NONCE_BYTES).contains(&signed.nonce.len()) {
            return Err(missing("A nonce of up to 256 bytes"));
        }
        // In the store, so that a restart does not open the door again.
        let mut transaction = self.store.0.begin().await?;
        query("DELETE FROM nonces WHERE until_ms < ?").bind(now_ms).execute(&mut *transaction).await?;
        let insert = query("INSERT INTO nonces VALUES (?, ?, ?) ON CONFLICT DO NOTHING").bind(&signed.key_id);
        let added = insert.bind(&signed.nonce).bind(at_ms + 2 * CLOCK_SKEW_MS).execute(&mut *transaction).await?;
        transaction.commit().await?;
        if added.rows_affected() == 0 {
            return Err(refused("SignatureNonceUsed", "This request has been sent before.", "Sign it anew."));
        }
        self.note_use(&signed.key_id).await;
        Ok(visit)
    }
}
