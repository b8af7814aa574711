//! Ansible Vault, formats 1.1 and 1.2.

use std::num::NonZeroU32;

use ctr::cipher::{KeyIvInit, StreamCipher};
use data_encoding::HEXLOWER_PERMISSIVE as HEX;
use doorstep_corefile::{Diagnostic, Span};
use ring::{hmac, pbkdf2};

pub const HEADER: &str = "$ANSIBLE_VAULT;";
const ROUNDS: NonZeroU32 = NonZeroU32::new(10_000).unwrap();

#[derive(Default)]
pub struct Vault {
    pub passwords: Vec<Vec<u8>>,
}

impl Vault {
    pub fn open(&self, sealed: &str, at: &Span) -> Result<String, Diagnostic> {
        if self.passwords.is_empty() {
            return Err(at.error("this is encrypted with Ansible Vault").help("give --vault-password-file FILE"));
        }
        let damaged = || at.error("this Ansible Vault text is damaged").help("restore it, or encrypt it again");
        let [salt, tag, mut text] = fields(sealed).ok_or_else(damaged)?;
        for password in &self.passwords {
            let mut keys = [0; 80];
            pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ROUNDS, &salt, password, &mut keys);
            if hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, &keys[32..64]), &text, &tag).is_ok() {
                let cipher = ctr::Ctr128BE::<aes::Aes256>::new_from_slices(&keys[..32], &keys[64..]);
                cipher.map_err(|_| damaged())?.apply_keystream(&mut text);
                let padding = usize::from(*text.last().ok_or_else(damaged)?);
                text.truncate(text.len().saturating_sub(padding));
                return Ok(String::from_utf8_lossy(&text).into_owned());
            }
        }
        Err(at.error("the vault password does not open this").help("give the right --vault-password-file"))
    }
}

/// The salt, the authentication tag and the cipher text.
fn fields(sealed: &str) -> Option<[Vec<u8>; 3]> {
    let mut words = sealed.split_whitespace();
    words.next().filter(|header| header.split(';').nth(2) == Some("AES256"))?;
    let lines = HEX.decode(words.collect::<String>().as_bytes()).ok()?;
    let fields = lines.split(|byte| *byte == b'\n').map(|line| HEX.decode(line).ok());
    fields.collect::<Option<Vec<_>>>()?.try_into().ok()
}
