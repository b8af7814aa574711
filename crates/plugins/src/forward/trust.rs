//! Decides whether an upstream's certificate is trusted.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

/// The checks of rustls, except that, as in CoreDNS, a certificate that is itself a trusted one needs no issuer and
/// may be marked as an authority, which `openssl req -x509` does by default.
#[derive(Debug)]
pub struct Trust {
    pub roots: RootCertStore,
    /// Those of the `tls` option's file.
    pub given: Vec<CertificateDer<'static>>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

/// Whether the fault is only one of a certificate's place in a chain. Its dates are checked before that.
fn is_of_chain(error: &Error) -> bool {
    match error {
        Error::InvalidCertificate(CertificateError::UnknownIssuer) => true,
        Error::InvalidCertificate(CertificateError::Other(other)) => {
            matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
        }
        _ => false,
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(own)?;
        match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, intermediates, now, self.algorithms.all) {
            Err(error) if is_of_chain(&error) && self.given.contains(own) => {}
            checked => checked?,
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rustls::pki_types::pem::PemObject;

    use super::*;

    /// Both are for `dns.test`, and last 30 days from about `ISSUED`. The first has signed itself and the second.
    const AUTHORITY: &str = "-----BEGIN CERTIFICATE-----
MIH8MIGvoAMCAQICAQEwBQYDK2VwMBMxETAPBgNVBAMMCGRucy50ZXN0MB4XDTI3
MDEwNDE0MzIwMVoXDTI3MDIwMzE0MzIwMVowEzERMA8GA1UEAwwIZG5zLnRlc3Qw
KjAFBgMrZXADIQCqVNA1fW9/QqajM8rmy4diFXnviZQHybU23qmp/36kyKMoMCYw
DwYDVR0TAQH/BAUwAwEB/zATBgNVHREEDDAKgghkbnMudGVzdDAFBgMrZXADQQDt
0jdjZ256MyGo4gHZM5eXhVOQy2A8EJXz9U6s1NRWDEwmPcmSXz0qHt9TNjx6FMMM
fq9TAwLu1ymdLxaGl9UB
-----END CERTIFICATE-----";
    const LEAF: &str = "-----BEGIN CERTIFICATE-----
MIHnMIGaoAMCAQICAQIwBQYDK2VwMBMxETAPBgNVBAMMCGRucy50ZXN0MB4XDTI3
MDEwNDE0MzI1MloXDTI3MDIwMzE0MzI1MlowDzENMAsGA1UEAwwEbGVhZjAqMAUG
AytlcAMhAJ31vzfyTCdp5CKT1QqG6bk4OFuBBrliJn3Nf84izb5RoxcwFTATBgNV
HREEDDAKgghkbnMudGVzdDAFBgMrZXADQQCLJ21a2V4q48QngfZyMnY53jtBZ/Qs
dolGhzXoMne1UtRzdwhIptglVKp0UpA/hwpgu/lWBXVnbAyNS0Y5licE
-----END CERTIFICATE-----";
    const ISSUED: u64 = 1_799_073_121;

    fn takes(trusted: &str, shown: &str, name: &str, day: i64) -> bool {
        let [trusted, shown] = [trusted, shown].map(|pem| CertificateDer::from_pem_slice(pem.as_bytes()).unwrap());
        let mut roots = RootCertStore::empty();
        roots.add(trusted.clone()).unwrap();
        #[expect(deprecated, reason = "it is the provider that `forward` uses")]
        let algorithms = rustls::crypto::ring::default_provider().signature_verification_algorithms;
        let now = UnixTime::since_unix_epoch(Duration::from_secs(ISSUED.saturating_add_signed(day * 86_400)));
        let trust = Trust { roots, given: vec![trusted], algorithms };
        trust.verify_server_cert(&shown, &[], &name.try_into().unwrap(), &[], now).is_ok()
    }

    #[test]
    fn a_trusted_certificate_or_one_that_it_signed_counts_for_its_name_and_dates() {
        for (trusted, shown) in [(AUTHORITY, LEAF), (AUTHORITY, AUTHORITY), (LEAF, LEAF)] {
            assert_eq!([-1, 1, 31].map(|day| takes(trusted, shown, "dns.test", day)), [false, true, false]);
            assert!(!takes(trusted, shown, "other.test", 1));
        }
    }

    #[test]
    fn a_self_signed_certificate_that_was_not_given_is_refused() {
        assert!(!takes(LEAF, AUTHORITY, "dns.test", 1));
    }
}
