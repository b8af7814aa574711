//! The certificates and names for DNS over TLS.

use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Word};
use doorstep_server::Setup;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, RootCertStore};

use super::trust::Trust;

#[derive(Default)]
pub struct TlsOptions<'a> {
    /// `CA`, `CERT KEY` or `CERT KEY CA`.
    pub files: &'a [Word],
    pub server_name: Option<&'a Word>,
}

impl TlsOptions<'_> {
    /// `user` is the first upstream that needs it.
    pub fn config(&self, setup: &mut Setup<'_>, user: Option<&Word>) -> Result<Option<Arc<ClientConfig>>, Diagnostic> {
        let Some(user) = user else {
            if let Some(word) = self.server_name.or(self.files.first()) {
                setup.report(
                    word.warning("no upstream uses TLS, so queries go unencrypted")
                        .help("write `tls://` in front of each address"),
                );
            }
            return Ok(None);
        };
        let (identity, authority) = match self.files {
            [authority] => (None, Some(authority)),
            [certificate, key, rest @ ..] => (Some((certificate, key)), rest.first()),
            [] => (None, None),
        };
        let given = authority.map(|word| certificates(setup, word)).transpose()?.unwrap_or_default();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match authority {
            None if !setup.is_offline() => rustls_native_certs::load_native_certs().certs,
            _ => given.clone(),
        });
        if roots.is_empty() && !setup.is_offline() {
            let fault =
                authority.unwrap_or(user).error("there is no certificate authority to check the upstream against");
            return Err(fault.help("install the system's CA certificates, or name a PEM file with `tls FILE`"));
        }
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is small and builds without CMake")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let trust = Arc::new(Trust { roots, given, algorithms: provider.signature_verification_algorithms });
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.expect("ring supports them").dangerous().with_custom_certificate_verifier(trust);
        let Some((certificate, key)) = identity else { return Ok(Some(Arc::new(builder.with_no_client_auth()))) };
        let (chain, key_file) = (certificates(setup, certificate)?, setup.read_file(key)?);
        let Some(key_file) = key_file.filter(|_| !chain.is_empty()) else {
            return Ok(Some(Arc::new(builder.with_no_client_auth())));
        };
        let unusable = |why: &dyn std::fmt::Display| {
            key.error(format!("cannot use this key: {why}")).help("name the certificate's private key, in PEM form")
        };
        let private = PrivateKeyDer::from_pem_slice(pem_bytes(key_file.text())).map_err(|why| unusable(&why))?;
        Ok(Some(Arc::new(builder.with_client_auth_cert(chain, private).map_err(|why| unusable(&why))?)))
    }

    /// The name that an upstream's certificate must have: the one after `%`, that of `tls_servername`, or its host's.
    pub fn name_for(
        &self,
        upstream: &Word,
        own_name: Option<&str>,
        host: Option<&str>,
    ) -> Result<Option<ServerName<'static>>, Diagnostic> {
        let (name, word) = match (own_name, self.server_name, host) {
            (Some(_), Some(shared), _) => {
                let fault = shared.error(format!("`{}` has a server name of its own", upstream.text));
                return Err(fault.help("give the name in one place only"));
            }
            (None, Some(shared), _) => (shared.text.as_str(), shared),
            (Some(name), None, _) | (None, None, Some(name)) => (name, upstream),
            (None, None, None) => return Ok(None),
        };
        name.to_owned().try_into().map(Some).map_err(|_| word.invalid("a server name such as `dns.example.org`"))
    }
}

/// Empty only if the file is absent offline.
fn certificates(setup: &mut Setup<'_>, word: &Word) -> Result<Vec<CertificateDer<'static>>, Diagnostic> {
    let Some(file) = setup.read_file(word)? else { return Ok(Vec::new()) };
    let found = CertificateDer::pem_slice_iter(pem_bytes(file.text()))
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|found| !found.is_empty());
    found.ok_or_else(|| {
        word.error(format!("`{}` holds no certificate", word.text))
            .help("name a file with `-----BEGIN CERTIFICATE-----` in it")
    })
}

fn pem_bytes(text: &str) -> &[u8] {
    text.trim_start_matches('\u{feff}').as_bytes()
}
