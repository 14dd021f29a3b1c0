//! Hashing passwords, and limiting how fast they can be guessed.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use model::Problem;
use model::account::Secret;
use tokio::sync::Semaphore;

const LENGTH_CHARS: std::ops::RangeInclusive<usize> = 8..=1024;
const PER_NAME: Quota = Quota::per_minute(NonZeroU32::new(10).unwrap());
/// Higher, because a whole office can share one address.
const PER_ADDRESS: Quota = Quota::per_minute(NonZeroU32::new(60).unwrap());

pub(crate) struct Gate {
    by_name: DefaultKeyedRateLimiter<blake3::Hash>,
    by_address: DefaultKeyedRateLimiter<IpAddr>,
    /// Each hash takes 19 MiB.
    hashing: Arc<Semaphore>,
}

impl Default for Gate {
    fn default() -> Self {
        Self {
            by_name: RateLimiter::keyed(PER_NAME),
            by_address: RateLimiter::keyed(PER_ADDRESS),
            hashing: Arc::new(Semaphore::new(2)),
        }
    }
}

impl Gate {
    pub(crate) fn admit(&self, name: &str, from: Option<IpAddr>) -> Result<(), Problem> {
        self.by_name.retain_recent();
        self.by_address.retain_recent();
        let admitted = from.is_none_or(|from| self.by_address.check_key(&from).is_ok())
            && self.by_name.check_key(&blake3::hash(name.as_bytes())).is_ok();
        let refusal =
            || Problem::TooManyRequests("Too many attempts. Wait a minute and try again.".into());
        admitted.then_some(()).ok_or_else(refusal)
    }

    pub(crate) async fn hash(&self, password: Secret) -> Result<String, Problem> {
        if !LENGTH_CHARS.contains(&password.0.chars().count()) {
            let (least, most) = LENGTH_CHARS.into_inner();
            return Err(Problem::invalid(
                "password",
                format!("Use a password of {least} to {most} characters."),
            ));
        }
        let hash = self.run(move || Argon2::default().hash_password(password.0.as_bytes())).await?;
        hash.map(|hash| hash.to_string()).map_err(failed)
    }

    /// Takes as long with no stored hash, so that timing does not tell which names exist.
    pub(crate) async fn verify(
        &self,
        password: Secret,
        stored: Option<String>,
    ) -> Result<bool, Problem> {
        self.run(move || {
            let (argon2, password) = (Argon2::default(), password.0.as_bytes());
            match stored.and_then(|stored| PasswordHash::new(&stored).ok()) {
                Some(hash) => argon2.verify_password(password, &hash).is_ok(),
                None => {
                    _ = std::hint::black_box(argon2.hash_password(password));
                    false
                }
            }
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Problem> {
        let turn = self.hashing.clone().acquire_owned().await.map_err(failed)?;
        tokio::task::spawn_blocking(move || (work(), turn).0).await.map_err(failed)
    }
}

fn failed(error: impl std::fmt::Display) -> Problem {
    Problem::Internal(format!("The password could not be hashed: {error}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_address_has_60_attempts_whatever_the_names() {
        let (gate, from) = (Gate::default(), Some(IpAddr::from([192, 0, 2, 1])));
        let admitted = (0..61).filter(|n| gate.admit(&format!("name{n}"), from).is_ok());
        assert_eq!(admitted.count(), 60);
    }
}
