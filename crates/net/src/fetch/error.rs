//! Each way a fetch can fail, worded for the person who asked for it. No message holds a secret.

use std::error::Error;
use std::io;
use std::time::Duration;

use http::StatusCode;
use rustls::CertificateError;
use url::Url;

use crate::DialError;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FetchError {
    #[error(transparent)]
    Dial(#[from] DialError),
    #[error("The page redirected to a place that cannot be followed. {0}")]
    RedirectDial(DialError),
    #[error("The certificate of {host} {fault}.")]
    Certificate { host: String, fault: &'static str },
    #[error("No secure connection could be made to {host} ({cause}). It may only speak http://.")]
    Tls { host: String, cause: String },
    #[error("The page did not finish loading within {0:?}.")]
    TooSlow(Duration),
    #[error("The server sent nothing for {0:?}.")]
    Silent(Duration),
    #[error("The server did not send a valid reply ({0}). Check the port and http:// or https://.")]
    NoReply(String),
    #[error("The reply was cut off before its end.")]
    CutOff,
    #[error("The page is larger than the limit of {} MB.", *.0 as f64 / 1e6)]
    TooLarge(usize),
    #[error("The reply is marked as {0}-compressed, but is damaged or cut off.")]
    Damaged(String),
    #[error("The reply is compressed more than {0} times over.")]
    CompressedTooOften(usize),
    #[error("The page redirects in a loop, or more than {} times.", super::MOST_REDIRECTS)]
    TooManyRedirects,
    #[error("The page redirects to “{0}”, which is not a web address.")]
    BadRedirect(String),
    #[error("The page asks for the request's body to be sent on to {0}. Use that address instead.")]
    BodyToOtherOrigin(String),
    #[error("A proxy's address looks like http://host:3128 or socks5://name:password@host:1080.")]
    BadProxy,
    #[error("The proxy failed: {0}")]
    Proxy(String),
    #[error("The request could not be made: {0}.")]
    Unsendable(String),
    /// Only from [`Reply::successful`](super::Reply::successful).
    #[error("The server answered {}{}. {}", .0.as_u16(), reason(*.0), advice(*.0))]
    Status(StatusCode),
}

fn reason(status: StatusCode) -> String {
    status.canonical_reason().map(|reason| format!(" {reason}")).unwrap_or_default()
}

fn advice(status: StatusCode) -> &'static str {
    match status.as_u16() {
        300..=399 => "It redirects without saying where to.",
        401 => "The page needs a name and password.",
        402 => "The site asks to be paid for automated visits.",
        403 => "The page may need a sign-in, or the site may block automated visits.",
        404 | 410 => "The page has moved or is gone; check its address.",
        407 => "The proxy needs a name and password.",
        429 => "The site wants fewer requests; ask less often.",
        500..=599 => "The site has a fault of its own, which usually passes.",
        _ => "It does not accept this request.",
    }
}

impl FetchError {
    /// Explains a failure to get a reply's head from `url`.
    pub(super) fn from_send(error: &reqwest::Error, url: &Url, proxied: bool) -> Self {
        let host = url.host_str().unwrap_or_default().to_owned();
        let root = causes(error).last().map(ToString::to_string).unwrap_or_default();
        if let Some(refused) = find::<DialError>(error) {
            return refused.clone().into();
        }
        match find::<rustls::Error>(error) {
            Some(rustls::Error::InvalidCertificate(fault)) => {
                Self::Certificate { host, fault: certificate_fault(fault) }
            }
            Some(other) => Self::Tls { host, cause: other.to_string() },
            None if !error.is_connect() => Self::NoReply(root),
            None if proxied => Self::Proxy(format!("{root}.")),
            None => {
                let target = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
                Self::Dial(
                    match causes(error).filter_map(|e| e.downcast_ref::<io::Error>()).last() {
                        _ if error.is_timeout() => DialError::TimedOut(target),
                        Some(error) => DialError::from_io(target, error),
                        None => DialError::Unreachable { target, cause: root },
                    },
                )
            }
        }
    }
}

fn certificate_fault(fault: &CertificateError) -> &'static str {
    use CertificateError as Fault;
    match fault {
        Fault::Expired | Fault::ExpiredContext { .. } => "has expired",
        Fault::NotValidYet | Fault::NotValidYetContext { .. } => {
            "is not valid yet; check this machine's clock"
        }
        Fault::NotValidForName | Fault::NotValidForNameContext { .. } => "is for another name",
        Fault::Revoked => "has been revoked",
        _ => "is self-signed, or not from an authority that this machine trusts",
    }
}

pub(super) fn is_end_of_stream(error: &reqwest::Error) -> bool {
    find::<io::Error>(error).is_some_and(|cause| cause.kind() == io::ErrorKind::UnexpectedEof)
}

fn find<T: Error + 'static>(error: &reqwest::Error) -> Option<&T> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

/// `io::Error::source` skips the error that it wraps, so that step is taken here.
fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
            Some(wrapped) => Some(wrapped as &(dyn Error + 'static)),
            None => error.source(),
        }
    })
}
