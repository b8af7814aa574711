//! Chooses among a user's credentials as client-go does.

use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kube_client::config::AuthInfo;
use secrecy::ExposeSecret;

use super::{Error, helper};

/// kube-client is given no token: it would keep a file's for a minute, and it panics at a final newline.
pub enum Token {
    Fixed(String),
    File(String),
}

impl Token {
    /// A file is read each time, as its token rotates.
    pub fn read(&self) -> Result<String, Error> {
        let text = match self {
            Token::Fixed(text) => text.clone(),
            Token::File(path) => {
                std::fs::read_to_string(path).map_err(|error| Error::Credentials(format!("{path:?}: {error}")))?
            }
        };
        Ok(text.trim().to_owned())
    }
}

/// Leaves only a password or a certificate in `user`. Gives the token, and when a helper must be asked again.
pub async fn settle(user: &mut AuthInfo) -> Result<(Option<Token>, Option<SystemTime>), Error> {
    let given = |text: String| Some(text).filter(|text| !text.is_empty());
    let file = user.token_file.take().and_then(given).map(Token::File);
    let fixed = user.token.take().and_then(|token| given(token.expose_secret().to_owned()));
    let of_provider = user.auth_provider.take().and_then(|mut provider| provider.config.remove("id-token"));
    let token = file.or(fixed.or(of_provider).map(Token::Fixed));

    let others = [&user.username, &user.client_certificate, &user.client_certificate_data];
    let has_credentials = token.is_some() || others.into_iter().flatten().any(|text| !text.is_empty());
    let Some(helper) = user.exec.take().filter(|_| !has_credentials) else { return Ok((token, None)) };
    let credential = helper::run(&helper).await?;
    let expiry = credential.expiry();
    let encoded = |pem: String| given(pem).map(|pem| STANDARD.encode(pem));
    user.client_certificate_data = encoded(credential.client_certificate_data);
    user.client_key_data = encoded(credential.client_key_data).map(Into::into);
    Ok((given(credential.token).map(Token::Fixed), expiry))
}
