//! Encrypts stored passwords, each bound to the account that it was entered for.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use chacha20poly1305::aead::{Aead, AeadCore, KeyInit, OsRng, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use hmac::{Hmac, Mac};
use penstock_model::Secret;
use sha2::Sha256;
use tempfile::NamedTempFile;

use crate::{Error, OpenError};

const FORMAT: u8 = 1;
const NONCE_BYTES: usize = 24;

/// The format's number, the nonce, then the ciphertext.
#[derive(Clone, sqlx::Type)]
#[sqlx(transparent)]
pub(crate) struct Sealed(Vec<u8>);

pub(crate) struct Vault {
    cipher: XChaCha20Poly1305,
    keyed: Hmac<Sha256>,
}

impl Vault {
    pub fn open(data_dir: &Path) -> Result<Self, OpenError> {
        let path = data_dir.join("secret.key");
        let key = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => create_key(data_dir, &path),
            read => read,
        };
        let key = key.map_err(OpenError::io(&path))?;
        let keyed = <Hmac<Sha256> as hmac::KeyInit>::new_from_slice(&key).ok();
        let both = XChaCha20Poly1305::new_from_slice(&key).ok().zip(keyed);
        both.map(|(cipher, keyed)| Self { cipher, keyed }).ok_or(OpenError::DamagedKey(path))
    }

    /// 64 hex digits that only this data directory can work out from `text`, and that tell nothing of it.
    pub fn derive(&self, text: &str) -> String {
        hex::encode(self.keyed.clone().chain_update(text).finalize().into_bytes())
    }

    pub fn seal(&self, password: &str, account: &str) -> Result<Sealed, Error> {
        let nonce = XChaCha20Poly1305::generate_nonce(&mut OsRng);
        let payload = Payload { msg: password.as_bytes(), aad: account.as_bytes() };
        let ciphertext = self.cipher.encrypt(&nonce, payload).map_err(|_| Error::Unsealable)?;
        Ok(Sealed([&[FORMAT], &nonce[..], &ciphertext].concat()))
    }

    /// No sealed password stands for the empty one.
    pub fn unseal(&self, sealed: Option<&Sealed>, account: &str) -> Result<Secret, Error> {
        let Some(Sealed(bytes)) = sealed else { return Ok(Secret::default()) };
        let decrypt = || {
            let (nonce, ciphertext) = bytes.strip_prefix(&[FORMAT])?.split_first_chunk::<NONCE_BYTES>()?;
            let payload = Payload { msg: ciphertext, aad: account.as_bytes() };
            String::from_utf8(self.cipher.decrypt(&XNonce::from(*nonce), payload).ok()?).ok()
        };
        decrypt().map(Secret::new).ok_or_else(|| Error::UnreadablePassword(account.into()))
    }
}

/// The file has mode 0600 from its first moment, and appears whole or not at all.
fn create_key(folder: &Path, path: &Path) -> io::Result<Vec<u8>> {
    let key = XChaCha20Poly1305::generate_key(&mut OsRng).to_vec();
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(&key)?;
    file.persist(path)?.sync_all()?;
    File::open(folder)?.sync_all()?;
    Ok(key)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_password_opens_only_with_its_key_and_for_its_account() {
        let (folder, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let sealed = Vault::open(folder.path()).unwrap().seal("hunter2", "mysql://a@one:3306").unwrap();
        let vault = Vault::open(folder.path()).unwrap();
        assert_eq!(vault.unseal(Some(&sealed), "mysql://a@one:3306").unwrap().expose(), "hunter2");
        assert!(vault.unseal(Some(&sealed), "mysql://a@two:3306").is_err());
        assert!(vault.unseal(Some(&Sealed(vec![FORMAT, 2])), "mysql://a@one:3306").is_err());
        assert!(Vault::open(other.path()).unwrap().unseal(Some(&sealed), "mysql://a@one:3306").is_err());
    }

    #[test]
    fn the_key_file_is_private_and_never_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("secret.key");
        Vault::open(folder.path()).unwrap();
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
        fs::write(&path, "short").unwrap();
        assert!(matches!(Vault::open(folder.path()), Err(OpenError::DamagedKey(_))));
    }
}
