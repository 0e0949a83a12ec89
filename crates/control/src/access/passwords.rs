//! Hashes of passwords, and random tokens.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use penstock_model::Secret;
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

use super::problem;
use crate::Error;

const FEWEST_CHARS: usize = 8;
const MOST_CHARS: usize = 256;
const TOKEN_BYTES: usize = 24;

/// Each hash takes 19 MiB and a core, which running tasks need too.
static HASHERS: Semaphore = Semaphore::const_new(2);

async fn slowly<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    let turn = HASHERS.acquire().await;
    let in_turn = move || {
        let _turn = turn;
        work()
    };
    Ok(tokio::task::spawn_blocking(in_turn).await?)
}

/// Refuses a password of the wrong length, as an error of the field `password`.
pub(super) async fn hash(password: &str) -> Result<String, Error> {
    if !(FEWEST_CHARS..=MOST_CHARS).contains(&password.chars().count()) {
        return Err(Error::field("password", "Use 8 to 256 characters."));
    }
    let password = password.to_owned();
    let hashed = slowly(move || Argon2::default().hash_password(password.as_bytes()).map(|hash| hash.to_string()));
    hashed.await?.map_err(|_| Error::Unsealable)
}

/// Takes as long without a hash as with one, so that the time does not tell which names exist.
pub(super) async fn matches(password: &str, hash: Option<String>) -> Result<bool, Error> {
    if password.chars().count() > MOST_CHARS {
        return Ok(false);
    }
    let password = password.to_owned();
    slowly(move || match hash.and_then(|hash| PasswordHash::new(&hash).ok()) {
        Some(hash) => Argon2::default().verify_password(password.as_bytes(), &hash).is_ok(),
        None => {
            std::hint::black_box(Argon2::default().hash_password(password.as_bytes()).is_ok());
            false
        }
    })
    .await
}

pub(super) fn new_token() -> Result<Secret, Error> {
    let mut bytes = [0; TOKEN_BYTES];
    getrandom::fill(&mut bytes).map_err(|cause| {
        problem(
            "internal",
            format!("The system gives no random numbers: {cause}."),
            "Check the machine, and try again.",
        )
    })?;
    Ok(Secret::new(BASE64_URL_SAFE_NO_PAD.encode(bytes)))
}

/// A token is random, so a quick hash keeps it as well as a slow one.
pub(crate) fn token_hash(token: &str) -> Vec<u8> {
    Sha256::digest(token.as_bytes()).to_vec()
}
